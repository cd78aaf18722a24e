import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';
import { found } from '../http-error';
import type { Records } from './records';
import { SCANS } from './scans';

const applicant_id = z.string();

const SCREENINGS = {
  clear: 'The applicant is on no sanctions list.',
  possible_match: 'The name is like one on a sanctions list.',
  match: 'The applicant is on a sanctions list.',
};

export const applicantEndpoints = ({
  applicants,
  customers,
  documents,
}: Records): SandboxEndpoint[] => [
  endpoint(
    'POST /applicants/:applicant_id/verify',
    { applicant_id, document_id: z.string(), date_of_birth: z.string() },
    (fields) => {
      const { passport, dateOfBirth } = found(applicants, fields.applicant_id);
      const page = found(SCANS, found(documents, fields.document_id).scan);
      return page.includes(passport) && dateOfBirth === fields.date_of_birth
        ? { verdict: 'verified', passport_number: passport, message: 'The passport is genuine.' }
        : { verdict: 'mismatch', message: 'The passport does not match the application.' };
    },
  ),

  endpoint('GET /applicants/:applicant_id/sanctions', { applicant_id }, (fields) => {
    const verdict = found(applicants, fields.applicant_id).sanctions ?? 'clear';
    return { verdict, message: SCREENINGS[verdict] };
  }),

  endpoint('GET /applicants/:applicant_id/risk', { applicant_id }, (fields) =>
    found(applicants, fields.applicant_id).politicallyExposed
      ? { risk: 'high', message: 'The applicant is politically exposed.' }
      : { risk: 'low', message: 'No risk factor applies.' },
  ),

  endpoint('POST /applicants/:applicant_id/activate', { applicant_id }, ({ applicant_id: id }) => {
    const { dateOfBirth } = found(applicants, id);
    if (!customers.has(id)) customers.set(id, { dateOfBirth, balanceCents: 0, messages: [] });
    return { customer_id: id, message: `The account of ${id} is active.` };
  }),
];
