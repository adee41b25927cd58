// Compares a typed answer with those computed in advance. The patterns come from exercises/marking.py.
/** @import { Question, Rules, Verdict } from "./types.d.ts" */

/** @param {Question} question @param {string} text @param {Rules} rules @returns {Verdict} */
export function mark({ form, answers, instruction }, text, rules) {
  const tags = form === "cell" || form === "shape" ? rules.axisTags : [];
  const tagged = new RegExp(rules.tagged, "g");
  const readings = rules.spellings.map((spelling) => {
    const plain = [...tags, ...spelling].reduce(
      (so, [pattern, replacement]) => so.replace(new RegExp(pattern, "g"), replacement),
      text.normalize("NFKC").toLowerCase(),
    );
    const numbers = [...plain.replace(tagged, " ").matchAll(new RegExp(rules.number, "g"))]
      .map(([, top, bottom]) => Number(top) / Number(bottom ?? 1));
    [...plain.matchAll(tagged)]
      .map(([, before, n, m, after]) => [(before ?? after).charCodeAt(0) - "a".charCodeAt(0), Number(n ?? m)])
      .sort(([axis, n], [otherAxis, m]) => axis - otherAxis || n - m)
      .forEach(([axis, number]) => numbers.splice(axis, 0, number));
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
