// The same calls with one bare commit a step: no recovery, tokens or history.
import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { serveRuns } from './serve.js';
import { callModel, callTool, TOOLS } from './work.js';

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
await pool.query(
  'CREATE TABLE IF NOT EXISTS steps (run uuid, step text, output text, PRIMARY KEY (run, step))',
);

serveRuns(async (goal) => {
  const run = randomUUID();
  const record = (step, output) =>
    pool.query({
      name: 'record',
      text: 'INSERT INTO steps VALUES ($1, $2, $3)',
      values: [run, step, JSON.stringify(output)],
    });

  const notes = [];
  for (const tool of TOOLS) {
    const output = await callTool(tool, goal, notes);
    await record(tool, output);
    notes.push(output.text);
  }
  const result = await callModel(goal, notes);
  await record('confirm', result);
  return { result };
});
