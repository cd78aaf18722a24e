import type { Identity } from './tokens';

/** The claims that routes require and the roles that their gates name. */
export interface Access {
  readonly claims: readonly string[];
  readonly roles: readonly string[];
}

export const requester = ({ claims }: Pick<Access, 'claims'>): Identity => ({
  sub: 'requester',
  human: true,
  claims,
});

/** The first is `approver-a`. */
export const approver = (index: number, { claims, roles }: Access): Identity => ({
  sub: `approver-${index < 26 ? (index + 10).toString(36) : index + 1}`,
  human: true,
  roles: [...new Set(['approver', ...roles])],
  claims,
});

/** A system that may send every signal. */
export const sender = ({ claims, roles }: Access): Identity => ({ sub: 'sender', claims, roles });

export const OPERATOR: Identity = {
  sub: 'operator',
  human: true,
  roles: ['operator', 'auditor', 'publisher', 'control-owner'],
};

/** The people whom the console can switch between under `interlock dev`. */
export const personasFor = (access: Access): { label: string; identity: Identity }[] => [
  { label: 'Requester', identity: requester(access) },
  { label: 'Approver A', identity: approver(0, access) },
  { label: 'Approver B', identity: approver(1, access) },
  { label: 'Operator', identity: OPERATOR },
];
