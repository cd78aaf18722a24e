export interface Customer {
  readonly dateOfBirth?: string;
  balanceCents: number;
  readonly messages: string[];
}

export interface Card {
  readonly owner: string;
  status: 'active' | 'frozen' | 'closed';
}

export interface Purchase {
  readonly owner: string;
  readonly merchant: string;
  readonly cents: number;
  readonly date: string;
  readonly finalSale?: boolean;
  refunded?: boolean;
  disputed?: boolean;
}

export interface Applicant {
  readonly dateOfBirth: string;
  readonly passport: string;
  readonly sanctions?: 'possible_match' | 'match';
  readonly politicallyExposed?: boolean;
}

export interface Dispute {
  readonly id: string;
  readonly documents: string[];
}

export interface CardDispute {
  readonly purchase: Purchase;
  readonly cents: number;
  /** Credits above 0 and debits below, oldest first. */
  readonly entries: number[];
  status: 'open' | 'closed' | 'void';
}

export interface Chargeback {
  readonly dispute: string;
  readonly cents: number;
  status: 'open' | 'won' | 'lost' | 'withdrawn';
  awardedCents: number;
}

export interface Payout {
  readonly reference: string;
  readonly beneficiary: string;
  readonly cents: number;
  status: 'pending' | 'settled' | 'declined';
}

export interface Account {
  readonly unusual: boolean;
  /** Its record is damaged, so it cannot be reviewed. */
  readonly damaged: boolean;
  reviewedAsOf?: string;
}

export interface Records {
  readonly customers: Map<string, Customer>;
  readonly cards: Map<string, Card>;
  readonly purchases: Map<string, Purchase>;
  readonly applicants: Map<string, Applicant>;
  /** The scan behind each filed document, until it is discarded. */
  readonly documents: Map<string, { scan: string; discarded?: boolean }>;
  /** By purchase. */
  readonly disputes: Map<string, Dispute>;
  readonly expensePayments: Map<string, { employee: string; cents: number }>;
  readonly cardDisputes: Map<string, CardDispute>;
  readonly chargebacks: Map<string, Chargeback>;
  readonly debits: Map<string, { customer: string; cents: number; reversed?: boolean }>;
  readonly payouts: Map<string, Payout>;
  readonly accounts: Map<string, Account>;
  readonly reviewTasks: Map<string, { flagged: string[]; not_reviewed: string[] }>;
}

const byId = <T>(rows: Record<string, T>): Map<string, T> => new Map(Object.entries(rows));

const openingAccounts = (): Map<string, Account> =>
  new Map(
    Array.from({ length: 2_000 }, (_, index) => index + 1).map((number) => [
      `account-${number}`,
      { unusual: number % 900 === 0, damaged: number === 1_313 },
    ]),
  );

/** The bank as it opens. Each verdict that a route can meet has a record that leads to it. */
export function openingRecords(): Records {
  const owner = 'customer-1';
  return {
    customers: byId<Customer>({
      'customer-1': { dateOfBirth: '1990-04-12', balanceCents: 120_000, messages: [] },
      'customer-2': { dateOfBirth: '1984-11-03', balanceCents: 56_075, messages: [] },
    }),
    cards: byId<Card>({
      'card-1': { owner, status: 'active' },
      'card-2': { owner: 'customer-2', status: 'active' },
      'card-3': { owner, status: 'closed' },
    }),
    purchases: byId<Purchase>({
      'purchase-1': { owner, merchant: 'Harbour Books', cents: 4_250, date: '2026-03-02' },
      'purchase-2': { owner, merchant: 'Northside Lighting', cents: 8_999, date: '2026-03-09' },
      'purchase-3': {
        owner,
        merchant: 'Arena Tickets',
        cents: 13_000,
        date: '2026-03-14',
        finalSale: true,
      },
      'purchase-5': { owner, merchant: 'Oak Furniture', cents: 24_000, date: '2026-04-01' },
      'purchase-6': { owner, merchant: 'Corner Bistro', cents: 6_490, date: '2026-04-03' },
      'purchase-7': { owner, merchant: 'City Cycles', cents: 18_000, date: '2026-04-08' },
    }),
    applicants: byId<Applicant>({
      'applicant-5': { dateOfBirth: '2001-01-15', passport: 'P5550105', sanctions: 'match' },
      'applicant-6': { dateOfBirth: '1995-08-30', passport: 'P5550106' },
      'applicant-7': { dateOfBirth: '1979-02-20', passport: 'P5550107', politicallyExposed: true },
      'applicant-8': {
        dateOfBirth: '1968-06-05',
        passport: 'P5550108',
        sanctions: 'possible_match',
      },
    }),
    documents: new Map(),
    disputes: new Map(),
    expensePayments: new Map(),
    cardDisputes: new Map(),
    chargebacks: new Map(),
    debits: new Map(),
    payouts: new Map(),
    accounts: openingAccounts(),
    reviewTasks: new Map(),
  };
}

export const money = (cents: number): string => (cents / 100).toFixed(2);

export const centsOf = (amount: number): number => Math.round(amount * 100);
