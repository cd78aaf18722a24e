/** Cases that few seeds come upon. Each is a sketch with its scripts, as a failed property prints them. */
export const RARE_CASES: [object, object[]][] = [
  // A child is started with a private value.
  [
    {
      main: { steps: [{ private: true }, { work: 'child', reads: 'output' }] },
      child: { steps: [{ sendsAll: true }] },
    },
    [{}, { fates: ['ok', 'refused'] }],
  ],
  // A compensation names a redacted value.
  [{ main: { steps: [{ redacts: true, compensated: true }, {}] } }, [{ fates: ['ok', 'refused'] }]],
  // A child's goal has a redacted value inside a longer text.
  [
    {
      main: { steps: [{ redacts: true }, { work: 'child', reads: 'output' }] },
      child: { steps: [{ sendsAll: true }] },
    },
    [{}],
  ],
  // A compensation reads a child's result, in which a model has repeated a mask.
  [
    {
      main: { steps: [{ work: 'child', reads: 'iban', compensated: true }, {}], redacts: true },
      child: { steps: [{ work: 'model' }] },
    },
    [{ fates: ['ok', 'refused'], repeatsMasks: true }],
  ],
  // A provider's error quotes a masked prompt, and the next step reads that error.
  [
    { main: { steps: [{ work: 'model', onFailure: 'next' }, { reads: 'error' }], redacts: true } },
    [{ fates: ['refused'], repeatsMasks: true }],
  ],
  // The initiator may approve, but the request that their proposal makes is private.
  [
    {
      main: {
        steps: [
          { private: true, ownGate: { approvals: 2, admitsInitiator: true, form: 'required' } },
        ],
      },
    },
    [{}],
  ],
  // A script that fails prints its private input.
  [
    {
      main: {
        steps: [{ private: true }, { work: 'script', reads: 'output' }],
        isStateMachine: true,
      },
    },
    [{ fates: ['ok', 'refused'] }],
  ],
];
