import * as z from 'zod';

/** The public key that verifies exports. */
export const AuditKeyView = z.object({
  algorithm: z.string(),
  key_id: z.string(),
  public_key: z.string().describe('In PEM.'),
});
export type AuditKeyView = z.infer<typeof AuditKeyView>;
