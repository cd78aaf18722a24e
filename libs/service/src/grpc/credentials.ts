import { hash, timingSafeEqual } from 'node:crypto';
import {
  ChannelCredentials,
  experimental,
  ServerCredentials,
  ServerInterceptingCall,
  type ServerInterceptor,
  status,
} from '@grpc/grpc-js';
import type { TlsFiles } from '@interlock/settings';

export const SECRET_HEADER = 'interlock-secret';

/** Certificates are read again this often, so renewing one needs no restart. */
const REFRESH_MS = 60_000;

const watch = (files: TlsFiles & { ca?: string }): experimental.CertificateProvider =>
  new experimental.FileWatcherCertificateProvider({
    certificateFile: files.cert,
    privateKeyFile: files.key,
    // The provider needs a CA file even when no client is checked against it.
    caCertificateFile: files.ca ?? files.cert,
    refreshIntervalMs: REFRESH_MS,
  });

/** With a `ca`, every client must present a certificate that it signed. */
export function serverCredentials(files?: TlsFiles & { ca?: string }): ServerCredentials {
  if (!files) return ServerCredentials.createInsecure();
  const provider = watch(files);
  return experimental.createCertificateProviderServerCredentials(provider, provider, !!files.ca);
}

export function peerCredentials(files?: TlsFiles & { ca: string }): ChannelCredentials {
  if (!files) return ChannelCredentials.createInsecure();
  const provider = watch(files);
  return experimental.createCertificateProviderChannelCredentials(provider, provider);
}

/** Refuses a call without the internal secret, before its message is read. */
export function requireSecret(secrets: string[]): ServerInterceptor {
  const digest = (secret: string | Buffer): Buffer => hash('sha256', secret, 'buffer');
  const accepted = secrets.map(digest);
  const details = 'Only Interlock services may call this; check INTERLOCK_INTERNAL_SECRET.';

  return ({ path }, call) =>
    new ServerInterceptingCall(call, {
      start: (listen) =>
        listen({
          onReceiveMetadata(metadata, next) {
            const offered = digest(metadata.get(SECRET_HEADER)[0] ?? '');
            const isOpen = path.startsWith('/grpc.'); // health and reflection
            if (isOpen || accepted.some((secret) => timingSafeEqual(secret, offered))) {
              return next(metadata);
            }
            call.sendStatus({ code: status.UNAUTHENTICATED, details });
          },
        }),
    });
}
