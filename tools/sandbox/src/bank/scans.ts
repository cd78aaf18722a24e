const receipt = (merchant: string, date: string, item: string, amount: string): string =>
  `Merchant: ${merchant}\nDate: ${date}\nItem: ${item}\nAmount: ${amount}`;

/** The text of each scanned page. */
export const SCANS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    'receipt-1': receipt('Harbour Books', '2026-03-02', 'Road atlas', '42.50'),
    'receipt-2': receipt('Northside Lighting', '2026-03-09', 'Desk lamp', '89.99'),
    'receipt-3': receipt('Arena Tickets', '2026-03-14', 'Two seats, final sale', '130.00'),
    'receipt-4': receipt('Coastal Rail', '2026-03-20', 'Return ticket', '184.20'),
    'passport-5': 'Passport P5550105',
    'passport-6': 'Passport P5550106',
    'passport-7': 'Passport P5550107',
    'passport-8': 'Passport P5550108',
    'agreement-1':
      'Cleaning services agreement. The term is one year, with automatic renewal for further ' +
      'years. Invoices are payable in 30 days.',
    'agreement-2':
      'Master services agreement for hosting. The bank accepts unlimited liability for misuse of ' +
      'the platform. The supplier may appoint subcontractors without consent.',
  }),
);
