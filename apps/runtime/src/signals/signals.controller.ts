import type { internal } from '@interlock/proto';
import { Controller, Inject } from '@nestjs/common';
import { GrpcMethod } from '@nestjs/microservices';
import { SignalIntake } from './signal-intake';

@Controller()
export class SignalsController {
  constructor(@Inject(SignalIntake) private readonly intake: SignalIntake) {}

  @GrpcMethod('RuntimeService')
  async sendSignal(request: internal.SendSignalRequest): Promise<internal.SendSignalReply> {
    await this.intake.send(request);
    return {};
  }
}
