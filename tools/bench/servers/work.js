// The calls that every peer makes: the same requests as Interlock's `refund` route.
import OpenAI from 'openai';
import { request } from 'undici';

export const TOOLS = ['lookup', 'check', 'post'];

const openai = new OpenAI({ baseURL: `${process.env.STUBS_URL}/v1`, apiKey: 'none' });

/** @type {(tool: string, goal: object, notes: string[]) => Promise<{text: string}>} */
export async function callTool(tool, goal, notes) {
  const { body } = await request(`${process.env.STUBS_URL}/${tool}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ ...goal, notes }),
  });
  return body.json();
}

/** @type {(goal: object, notes: string[]) => Promise<string>} */
export async function callModel(goal, notes) {
  const lines = [`goal: ${JSON.stringify(goal)}`, 'prior stage outputs:'];
  const { choices } = await openai.chat.completions.create({
    model: 'stand-in',
    messages: [
      { role: 'system', content: 'Confirm the refund from the stage outputs only.' },
      { role: 'user', content: lines.concat(notes.map((note) => `- ${note}`)).join('\n') },
    ],
  });
  return choices[0].message.content;
}
