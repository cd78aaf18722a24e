const GATE = { interrupt: 'reject', extraMove: 'entry' };

/** Cases that few seeds come upon. Each is a sketch with its scripts, as a failed property prints them. */
export const RARE_WAITS: [object, object[]][] = [
  // An interrupt comes just after each kind of approval, and a gate sends its case back.
  [
    { main: { steps: [{ gateBefore: GATE }] } },
    [{ turns: [{ interrupts: 'after' }] }, { turns: [{ move: 2 }] }],
  ],
  [{ main: { steps: [{ ownGate: GATE }] } }, [{ turns: [{ interrupts: 'after' }] }]],
  // A deadline falls due while the run waits for a child, and another while it then waits for a signal.
  [
    {
      main: {
        steps: [{ work: 'child' }, { pause: {} }],
        deadlines: [{ minutes: 10 }, { minutes: 70 }],
      },
      child: { steps: [{ pause: { kind: 'timer' } }] },
    },
    [{ turns: [{}, { dawdles: true }] }],
  ],
  // An operator chooses to wait again when the run has no step left.
  [
    { main: { steps: [{ compensated: true }, { pause: {} }], limit: { max_steps: 2 } } },
    [{ turns: [{ isTooLate: true }] }],
  ],
];
