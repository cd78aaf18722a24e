import * as z from 'zod';
import { type SandboxEndpoint, endpoint } from '../endpoint';

const POINTS: Readonly<Record<string, number>> = {
  'unlimited liability': 3,
  'without consent': 2,
  'automatic renewal': 1,
  exclusive: 1,
  unattended: 2,
  'no receipt': 1,
};

export const riskEndpoint: SandboxEndpoint = endpoint(
  'POST /risk/score',
  { text: z.string() },
  (body) => {
    const hits = Object.entries(POINTS).filter(([term]) => body.text.toLowerCase().includes(term));
    const points = hits.reduce((sum, [, weight]) => sum + weight, 0);
    const risk = points >= 3 ? 'high' : points > 0 ? 'medium' : 'low';
    const findings = hits.map(([term]) => term);
    return { risk, findings, message: `Risk is ${risk}: ${findings.join(', ') || 'no findings'}.` };
  },
);
