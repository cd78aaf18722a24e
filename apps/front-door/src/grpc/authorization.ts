import type { Metadata } from '@grpc/grpc-js';

export const authorizationIn = (metadata: Metadata): string | undefined =>
  metadata.get('authorization')[0]?.toString();
