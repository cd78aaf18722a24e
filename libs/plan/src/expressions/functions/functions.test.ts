import { JsonNode, trustJson } from '@interlock/json';
import Big from 'big.js';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { evaluate } from '../compile-expression';

const run = (source, goal = '{}') =>
  evaluate(source, { goal: new JsonNode(trustJson(goal)), outputs: new Map() });
const withText = (source, text) => run(source, JSON.stringify({ text }));

describe('a conversion', () => {
  it('does not let an amount with a comma pass under a limit', () => {
    expect(() => run('double(goal.amount) > 100', '{"amount":"1,250.00"}')).toThrow('cannot read');
    expect(run('double(goal.amount) > 100', '{"amount":"1250.00"}')).toBe('true');
  });

  const unreadable = {
    double: [
      '',
      ' ',
      ' 1',
      '1\n',
      '1,5',
      '1_000',
      '0x10',
      '$5',
      '1e',
      '.',
      '-',
      'NaN',
      'Infinity',
      '1e999',
      '١٢',
    ],
    int: ['', ' 1', '1.0', '1e3', '0x10', '0b1', '1,000', '--1', '9223372036854775808'],
    uint: ['', '-1', '0o7', '18446744073709551616'],
    bool: ['', 'yes', 'tRuE', 'true\n'],
    bytes: ['\ud800'],
    duration: ['', '-', '5', '1d', '1h ', 'h', '.s', '1h-5m', '0.5ns', '2562048h'],
    timestamp: [
      ...['2026-02-30', '2026-02-29', '2026-04-31', '2026-13-01', '0000-12-31'].map(
        (day) => `${day}T10:00:00Z`,
      ),
      ...[
        '24:00:00Z',
        '10:60:00Z',
        '23:59:60Z',
        '10:00:00',
        '10:00Z',
        '10:00:00+24:00',
        '10:00:00+01:60',
        '10:00:00.1234567891Z',
      ].map((time) => `2026-01-01T${time}`),
      '2026-01-01',
      '1767225600',
    ],
  };
  it.each(Object.entries(unreadable).flatMap(([type, texts]) => texts.map((text) => [type, text])))(
    'to %s refuses %j',
    (type, text) => {
      expect(() => withText(`[${type}(goal.text)].size()`, text)).toThrow(
        expect.objectContaining({ code: 'EXPRESSION_FAILED' }),
      );
    },
  );

  it.each([
    'double(goal.text)',
    'timestamp(goal.text)',
    '{"a": 1}[goal.text]',
    '"a".matches(goal.text)',
    'timestamp(0).getDate(goal.text)',
    'goal.text.format([1])',
  ])('keeps the data out of the error of %s', (source) => {
    expect(() => withText(source, '(%4111')).toThrow(
      expect.objectContaining({ message: expect.not.stringContaining('4111') }),
    );
  });
});

describe('a number', () => {
  const goal =
    '{"gross":100,"amount":10,"two":2.0,"id":7615917337495251231,"fine":1000.00000000000001,"huge":123456789012345678901234567890,"vast":1e999}';

  it.each([
    ['round(goal.gross / 1.19, 2)', '84.03'],
    ['divide(goal.gross / 3, 1 / 7, 2)', '233.33'],
    ['round(1 / 3 * 1.5, 0)', '1'],
    ['round(1.005, 2)', '1.01'],
    ['round(-2.5, 0)', '-3'],
    ['round(1250, -2)', '1300'],
    ['round(goal.fine, goal.two)', '1000'],
    ['round(0.004999999999999999999999999999999999999999999, 2)', '0'],
    ['goal.gross / 3 * 3 == goal.gross', 'true'],
    ['goal.fine > 1000 && goal.fine == 1000.00000000000001', 'true'],
    ['-0.10000000000000000001 < -0.1', 'true'],
    ['9007199254740993 > 9007199254740992.0', 'true'],
    ['goal.id * 0.5', '3807958668747625615.5'],
    ['goal.huge + 1', '123456789012345678901234567891'],
    ['string(goal.huge)', '"123456789012345678901234567890"'],
    ['int(19.99 * 100)', '1999'],
    ['7u / 2u + 1u - 1', '3.5'],
    ['-7.5 % 2', '-1.5'],
    ['1e21 + 0', '1e+21'],
    ['[0.0000001 * 1, -0.0]', '[1e-7,0]'],
    ['["a", "b", "c"][goal.two] + "abc".substring(goal.two)', '"cc"'],
    ['goal.two in [2] && 2 in {2.0: 1} && [2] == [goal.two]', 'true'],
    ['has(goal.vast) && size(goal) == 7', 'true'],
    ['"%.2f".format([goal.amount])', '"10.00"'],
    ['"%.2f %.2f %.2f".format([goal.gross / 3, 2.675, -0.001])', '"33.33 2.68 0.00"'],
    ['"%d %x %.1e %.0e".format([goal.two, goal.two, 999, 0.05])', '"2 2 1.0e+03 5e-02"'],
    ['"%.2f".format([goal.huge])', '"123456789012345678901234567890.00"'],
  ])('makes %s give %s', (source, json) => expect(run(source, goal)).toBe(json));

  it.each([
    ['string(goal.gross / 3)', 'no exact value'],
    ['"%s".format([goal.gross / 3])', 'no exact value'],
    ['[1].map(n, n / 3)', 'no exact value'],
    ['1.0 / 0.0 > 1', 'zero'],
    ['1.5 % 0', 'zero'],
    ['1e308 * 10 > 1', 'too large'],
    ['goal.vast > 1', 'too large'],
    ['goal.id * 2', 'range of int'],
    ['9223372036854775808', 'range of int'],
    ['uint(-0.5)', 'negative'],
    ['round(1, 1000000000)', 'more digits'],
    ['"%.1000000000f".format([1])', 'more digits'],
    ['"%.2f".format(["10"])', 'a number is needed'],
    ['[1, 2][0.5]', 'whole number'],
    ['"1250" > 100', 'no order'],
    ['null < 100', 'no order'],
  ])('makes %s fail', (source, message) => expect(() => run(source, goal)).toThrow(message));

  it('agrees with another decimal library', () => {
    const Decimal = Big();
    Decimal.DP = 100;
    const decimal = fc
      .tuple(fc.bigInt(-(10n ** 25n), 10n ** 25n), fc.integer({ min: -20, max: 3 }))
      .map(([units, exponent]) => `${units}e${exponent}`);
    const sources =
      '[goal.a + goal.b, goal.a - goal.b, goal.a * goal.b, goal.a % goal.b, divide(goal.a, goal.b, 4), round(goal.a, 2)]';
    fc.assert(
      fc.property(decimal, decimal, (left, right) => {
        const [a, b] = [new Decimal(left), new Decimal(right)];
        fc.pre(!b.eq(0));
        const got = run(sources, `{"a":${left},"b":${right}}`).slice(1, -1).split(',');
        const wanted = [a.plus(b), a.minus(b), a.times(b), a.mod(b), a.div(b).round(4), a.round(2)];
        expect(got.map((text) => new Decimal(text).toString())).toEqual(wanted.map(String));
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});

describe('a time', () => {
  it.each([
    ['timestamp(1767225600)', '"2026-01-01T00:00:00Z"'],
    ['timestamp(1767225600.25)', '"2026-01-01T00:00:00.250Z"'],
    ['timestamp("2028-02-29T01:00:00.000000001+02:00")', '"2028-02-28T23:00:00.000000001Z"'],
    ['int(timestamp("1969-12-31T23:59:59.5Z"))', '-1'],
    ['timestamp(0) - timestamp(5400.5)', '"-5400.500s"'],
    ['duration("1h30m1.5ms")', '"5400.001500s"'],
    ['timestamp("2026-06-09T22:30:00Z").getDate("Europe/Warsaw")', '10'],
  ])('makes %s give %s', (source, json) => expect(run(source)).toBe(json));

  it.each([
    ['2026-06-09T22:30:00Z', 'Europe/Warsaw', [2026, 5, 10, 9, 3, 160, 0, 30, 0]],
    // The first two of these clock times do not exist in New York and on Lord Howe Island.
    ['2026-03-08T02:30:00Z', undefined, [2026, 2, 8, 7, 0, 66, 2, 30, 0]],
    ['2026-10-04T02:15:00Z', 'UTC', [2026, 9, 4, 3, 0, 276, 2, 15, 0]],
    ['2026-03-08T06:59:59Z', 'America/New_York', [2026, 2, 8, 7, 0, 66, 1, 59, 59]],
    ['2026-03-08T07:00:00Z', 'America/New_York', [2026, 2, 8, 7, 0, 66, 3, 0, 0]],
    ['2026-12-31T18:15:00Z', 'Asia/Kathmandu', [2027, 0, 1, 0, 5, 0, 0, 0, 0]],
    ['2029-01-01T02:00:00Z', '-02:30', [2028, 11, 31, 30, 0, 365, 23, 30, 0]],
    ['1880-01-01T12:00:00Z', 'America/New_York', [1880, 0, 1, 0, 4, 0, 7, 3, 58]],
    ['0001-02-01T00:00:00Z', 'Etc/UTC', [1, 1, 1, 0, 4, 31, 0, 0, 0]],
  ])('shows %s in %s', (time, zone, fields) => {
    const calls = 'FullYear Month Date DayOfMonth DayOfWeek DayOfYear Hours Minutes Seconds'
      .split(' ')
      .map((field) => `timestamp("${time}").get${field}(${JSON.stringify(zone) ?? ''})`);
    expect(JSON.parse(run(`[${calls.join()}]`))).toEqual(fields);
  });

  it.each(['', 'Europe/Warsow', 'BST', '+0100', '+01', '+25:00'])('has no zone %j', (zone) => {
    expect(() => withText('timestamp(0).getHours(goal.text)', zone)).toThrow('time zone');
  });

  it('does not take milliseconds for seconds', () => {
    expect(() => run('timestamp(1767225600000)')).toThrow('years 1 to 9999');
  });
});

describe('a string', () => {
  it.each([
    ['"a😀b".substring(0, 2)', 'a😀'],
    ['"a😀b".substring(2)', 'b'],
    ['"a😀b".charAt(1)', '😀'],
    ['"a😀b".charAt(3)', ''],
    ['size("a😀b")', 3],
    ['"😀b😀b".indexOf("b", 2)', 3],
    ['"😀b😀b".lastIndexOf("b", 2)', 1],
    ['"a😀b".split("")', ['a', '😀', 'b']],
    ['"a😀b".reverse()', 'b😀a'],
    ['"a😀".replace("", "-")', '-a-😀-'],
    ['"a😀".replace("", "-", 2)', '-a-😀'],
    ['"a.b.c".replace(".", "$&", 1)', 'a$&b.c'],
    ['"a,b,".split(",")', ['a', 'b', '']],
    ['"a,b,c".split(",", 2)', ['a', 'b,c']],
    ['"".split(",")', ['']],
    ['"straße É".upperAscii()', 'STRAßE É'],
    ['"😀" > "\\uFFFD"', true],
    ['"😀".matches("^.$") && matches("ab", "b")', true],
    ['string(bytes("\\uFEFFa")).size()', 2],
  ])('makes %s give %j', (source, value) => expect(JSON.parse(run(source))).toEqual(value));

  it('has no position past its last code point', () => {
    expect(() => run('"😀😀".substring(3)')).toThrow('outside the string');
  });

  it('is matched at once against a pattern that would backtrack for ever', () => {
    expect(withText('goal.text.matches("^(a+)+$")', `${'a'.repeat(5_000)}!`)).toBe('false');
  });
});
