import { stripVTControlCharacters } from 'node:util';
import pc from 'picocolors';
import { interlock } from './programs';

interface TourStop {
  readonly route: string;
  readonly story: string;
  /** The move that finishes the run. Without one, it is left waiting. */
  readonly move?: string;
}

const STOPS: readonly TourStop[] = [
  {
    route: 'card_freeze',
    story:
      'A card freeze. Code runs the checks, a person approves the exact request, and the model only words the reply.',
    move: 'approve',
  },
  {
    route: 'kyc_onboarding',
    story:
      'A high-risk applicant. The run stops at its gate, and waits up to two days for a reviewer.',
  },
  {
    route: 'deploy_pipeline',
    story: 'A deploy. Lint, test and build chain with no model call, up to the one real decision.',
    move: 'deploy',
  },
];

export async function playTour(data: string): Promise<void> {
  for (const [index, { route, story, move }] of STOPS.entries()) {
    console.log(`\n${pc.cyan(`${index + 1}/${STOPS.length} ${story}`)}\n`);
    const printed = await interlock(data, ['run', route, '--goal', `@examples/${route}/goal.json`]);
    const [, run = ''] = stripVTControlCharacters(printed).split(/\s/, 2);
    if (!move) continue;
    console.log();
    await interlock(data, ['move', run, move]);
  }
}
