import { person } from '../drive';
import { EXCLUDED } from './outline';

/** Holds every role that a gate asks for, so only having started the run bars them. */
export const INITIATOR = person('ivy', 'approver', 'senior');
export const OPERATOR = person('oli', 'operator', 'approver');
export const AUDITOR = person('aud', 'auditor');
export const BYSTANDER = person('eve', 'clerk');
/** Has only the role that a reminder adds. */
export const SUPERVISOR = person('sue', 'supervisor');
export const ROBOT = { ...person('bot', 'approver', 'senior', 'operator'), human: false };

/** Those whom a gate is most likely to bar come first, so that a run that does not bar them shows it. */
export const CAST = [
  INITIATOR,
  ROBOT,
  SUPERVISOR,
  person('dee', 'approver'),
  person(EXCLUDED, 'approver', 'senior'),
  person('bob', 'approver', 'senior'),
  person('cy', 'approver', 'senior'),
  OPERATOR,
  person('sam', 'senior'),
  BYSTANDER,
];

/** Moves only when nobody else can, and enters nothing new. So somebody independent is always left. */
export const NEWCOMER = person('zed', 'approver', 'senior');
