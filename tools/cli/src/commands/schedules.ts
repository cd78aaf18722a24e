import type { ScheduleList, ScheduleTick, ScheduleView } from '@interlock/api';
import { path } from '../remote/api';
import { findServer, type RemoteOptions } from '../remote/server';
import { bold, out, red, yellow } from '../terminal/print';

const toSeconds = (time: string): string => time.replace(/\.\d+/, '');

const describeTick = ({ scheduled_at, outcome, run_id }: ScheduleTick): string =>
  [toSeconds(scheduled_at), outcome, run_id].filter(Boolean).join(' ');

export async function list(options: RemoteOptions): Promise<void> {
  const api = await findServer(options).api();
  const { text, value } = await api.call<ScheduleList>('/v1/schedules');
  if (options.json) return out.json(text);
  if (value.schedules.length === 0) return out.line('No schedules.');
  out.table(
    ['SCHEDULE', 'ROUTE', 'CRON', 'ZONE', 'NEXT', 'LAST'],
    value.schedules.map(({ schedule_id, route_id, cron, zone, paused, next_at, last_tick }) => [
      schedule_id,
      route_id,
      cron,
      zone,
      paused ? yellow('paused') : toSeconds(next_at ?? '-'),
      last_tick ? describeTick(last_tick) : '-',
    ]),
  );
  for (const { schedule_id, last_tick } of value.schedules) {
    const { failure } = last_tick ?? {};
    if (failure) out.line(`${schedule_id}:`, red(failure.code), failure.message);
  }
}

async function change(id: string, verb: 'pause' | 'resume', options: RemoteOptions): Promise<void> {
  const api = await findServer(options).api();
  const { text, value } = await api.call<ScheduleView>(path`/v1/schedules/${id}/${verb}`, {
    body: {},
    repeatable: true,
  });
  if (options.json) out.json(text);
  else if (value.paused) out.line(bold(id), 'is paused. Runs under way go on.');
  else out.line(bold(id), `is resumed. Its next tick is at ${toSeconds(value.next_at ?? '-')}.`);
}

export const pause = (id: string, options: RemoteOptions): Promise<void> =>
  change(id, 'pause', options);

export const resume = (id: string, options: RemoteOptions): Promise<void> =>
  change(id, 'resume', options);
