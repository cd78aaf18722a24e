import { createPrivateKey, createPublicKey, hash, type KeyObject, sign } from 'node:crypto';

export const ALGORITHM = 'Ed25519';

export const keyIdOf = (publicKey: KeyObject): string =>
  hash('sha256', publicKey.export({ type: 'spki', format: 'der' })).slice(0, 16);

export class SigningKey {
  readonly id: string;
  readonly publicPem: string;
  private readonly key: KeyObject;

  constructor(privatePem: string) {
    this.key = createPrivateKey(privatePem);
    const publicKey = createPublicKey(this.key);
    this.id = keyIdOf(publicKey);
    this.publicPem = publicKey.export({ type: 'spki', format: 'pem' }).toString();
  }

  sign(message: Buffer): string {
    return sign(null, message, this.key).toString('base64');
  }
}
