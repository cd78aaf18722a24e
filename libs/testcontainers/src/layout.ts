export const HTTP_PORT = 7400;
export const GRPC_PORT = 7401;

/** The image's working folder, which its user owns. */
export const PROJECT = '/var/lib/interlock';
