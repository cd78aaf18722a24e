import { convert } from '@interlock/messages';
import type { internal } from '@interlock/proto';
import { callSignal, type GrpcCall } from '@interlock/service';
import { Inject, Injectable } from '@nestjs/common';
import { type FoundRun, isLoaded } from '../access/found-run';
import type { Requester } from '../access/request-fields';
import { RunAccess } from '../access/run-access';
import { LongPolls } from '../watcher/long-polls';

@Injectable()
export class RunReplies {
  constructor(
    @Inject(LongPolls) private readonly longPolls: LongPolls,
    @Inject(RunAccess) private readonly access: RunAccess,
  ) {}

  /** The run as its caller may see it, after waiting up to `waitMs` for it to rest. */
  async reply(
    found: FoundRun,
    { caller }: Requester,
    waitMs: number,
    call: GrpcCall,
  ): Promise<internal.RunReply> {
    const waits = isLoaded(found) && waitMs > 0;
    const latest = waits ? await this.longPolls.untilRest(found, waitMs, callSignal(call)) : found;
    return convert.run.toReply(await this.access.view(latest, caller));
  }
}
