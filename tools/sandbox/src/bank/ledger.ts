import { Server, type handleUnaryCall, type ServiceDefinition, status } from '@grpc/grpc-js';
import { fromJSON } from '@grpc/proto-loader';
import { ReflectionService } from '@grpc/reflection';
import protobuf from 'protobufjs';
import type { RequestLog } from '../request-log';
import { money, type Records } from './records';

const PROTO = `
  syntax = "proto3";
  package bank.v1;

  service Ledger {
    rpc PayExpense(PayExpenseRequest) returns (Payment);
  }
  message PayExpenseRequest {
    string employee_id = 1;
    int32 amount_cents = 2;
  }
  message Payment {
    string reference = 1;
    string message = 2;
  }
`;

interface PayExpenseRequest {
  employee_id: string;
  amount_cents: number;
}

interface Payment {
  reference: string;
  message: string;
}

/** The one part of the bank that speaks gRPC. It describes itself through reflection. */
export function ledgerServer({ expensePayments }: Records, log: RequestLog): Server {
  const paid = new Map<string | undefined, Payment>();

  const payExpense: handleUnaryCall<PayExpenseRequest, Payment> = (call, reply) => {
    const { employee_id: employee, amount_cents: cents } = call.request;
    const key = call.metadata.get('idempotency-key')[0]?.toString();
    log.add({ method: 'GRPC', url: call.getPath(), body: JSON.stringify(call.request), key });

    if (!employee || cents <= 0) {
      const details = 'A payment needs an employee and an amount above 0.';
      return reply({ code: status.INVALID_ARGUMENT, details });
    }
    const payment = paid.get(key) ?? {
      reference: `payment-${expensePayments.size + 1}`,
      message: `${money(cents)} was paid to ${employee}.`,
    };
    expensePayments.set(payment.reference, { employee, cents });
    if (key) paid.set(key, payment);
    return reply(null, payment);
  };

  const { root } = protobuf.parse(PROTO, { keepCase: true });
  const definition = fromJSON(root.toJSON(), { keepCase: true, defaults: true });
  const server = new Server();
  server.addService(definition['bank.v1.Ledger'] as ServiceDefinition, { PayExpense: payExpense });
  new ReflectionService(definition).addToServer(server);
  return server;
}
