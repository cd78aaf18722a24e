import * as z from 'zod';

/**
 * Users' data inside a reply. Servers put `RawJson` here and write it with `writeJson`; clients read
 * it with `readJson`. Either way its numbers keep their digits.
 */
export const UserJson = z.unknown();

/** Stands in a view for a value too large to show. */
export const Shortened = z.object({
  $shortened: z.object({
    bytes: z.int(),
    preview: z.string(),
    url: z.string().optional().describe('Where to fetch the whole value.'),
  }),
});
export type Shortened = z.infer<typeof Shortened>;

export const Timestamp = z.iso.datetime();
