import * as z from 'zod';
import { Expression } from './terms';

/**
 * Two capabilities on one endpoint may give a part of its path different names. Each pair holds the
 * name that the control uses, then the name in this plan's request.
 */
const Aliases = z.array(z.tuple([z.string(), z.string()]));
export type Aliases = z.infer<typeof Aliases>;

/** The part of a control's `after` that can be checked only at run time, on real values. */
export const Precondition = z.strictObject({
  /** The capability that the control names. */
  tool: z.string(),
  /** The capabilities whose calls count as calls of `tool`, in this route or in its descendants. */
  sources: z.array(z.strictObject({ route: z.string(), tool: z.string(), aliases: Aliases })),
  /** Fields that must have the same value in both requests. */
  match: z.array(z.string()),
  /** Over `sent`, `reply` and `request`. */
  require: Expression.optional(),
  withinMs: z.number().optional(),
});
export type Precondition = z.infer<typeof Precondition>;

/** What a run checks for one owner's controls before it makes a call. The rest is proved at publish. */
export const Control = z.strictObject({
  /** The capability on which the controls are written. */
  owner: z.string(),
  aliases: Aliases,
  /** One of the approvers must have neither started the run nor supplied a value in the request. */
  approval: z.boolean(),
  after: z.array(Precondition),
});
export type Control = z.infer<typeof Control>;
