// Compares a typed answer with those computed in advance. The patterns come from exercises/marking.py.
/** @import { Question, Rules, Verdict } from "./types.d.ts" */

/** @param {Question} question @param {string} text @param {Rules} rules @returns {Verdict} */
export function mark({ form, answers, instruction }, text, rules) {
  const readings = rules.spellings.map((spelling) => {
    const plain = spelling.reduce(
      (so, [pattern, replacement]) => so.replace(new RegExp(pattern, "g"), replacement),
      text.normalize("NFKC").toLowerCase(),
    );
    const numbers = [...plain.matchAll(new RegExp(rules.number, "g"))].map(([, top, bottom]) =>
      Number(top) / Number(bottom ?? 1)
    );
    return form === "set" ? numbers.sort((a, b) => a - b) : numbers;
  });
  const found = answers.find(({ numbers, tolerance }) =>
    readings.some((given) =>
      given.length === numbers.length && given.every((n, i) => Math.abs(n - numbers[i]) <= tolerance)
    )
  );
  if (found) {
    return found.diagnosis
      ? { kind: "wrong", message: found.diagnosis }
      : { kind: "right", message: rules.right };
  }
  const anyLength = form === "set" || form === "shape";
  return readings.some(({ length }) => length && (anyLength || length === answers[0].numbers.length))
    ? { kind: "wrong", message: rules.wrong }
    : { kind: "unread", message: `${rules.unread} ${instruction}` };
}
