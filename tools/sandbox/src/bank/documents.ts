import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found, HttpError } from '../http-error';
import type { Records } from './records';
import { SCANS } from './scans';

const [scan_id, document_id] = [z.string(), z.string()];

export const documentEndpoints = ({
  documents,
  disputes,
  purchases,
}: Records): SandboxEndpoint[] => [
  endpoint('GET /scans/:scan_id/text', { scan_id }, (fields) => ({
    text: found(SCANS, fields.scan_id),
  })),

  endpoint(
    'POST /documents',
    { scan_id },
    (fields) => {
      found(SCANS, fields.scan_id);
      const id = `document-${documents.size + 1}`;
      documents.set(id, { scan: fields.scan_id });
      return { document_id: id, message: `Scan ${fields.scan_id} is on file as ${id}.` };
    },
    { idempotent: true },
  ),

  endpoint('POST /documents/:document_id/discard', { document_id }, (fields) => {
    found(documents, fields.document_id).discarded = true;
    return { message: `${fields.document_id} was discarded.` };
  }),

  endpoint(
    'POST /disputes',
    { customer_id: z.string(), purchase_id: z.string(), document_id, complaint: z.string() },
    (fields) => {
      if (found(purchases, fields.purchase_id).owner !== fields.customer_id) {
        throw new HttpError(403, 'The purchase belongs to another customer.');
      }
      if (found(documents, fields.document_id).discarded) {
        throw new HttpError(410, 'The document was discarded.');
      }
      const dispute = disputes.get(fields.purchase_id) ?? {
        id: `case-${disputes.size + 1}`,
        documents: [],
      };
      disputes.set(fields.purchase_id, dispute);
      dispute.documents.push(fields.document_id);
      const message = `Dispute ${dispute.id} is open, with ${dispute.documents.join(' and ')}.`;
      return { case_id: dispute.id, message };
    },
    { idempotent: true },
  ),
];
