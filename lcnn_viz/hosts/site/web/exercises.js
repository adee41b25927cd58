// The offline exercises: one question at a time, then a diagnosis, a hint and the solution.
/** @import { Attempt, Question, Rules } from "./types.d.ts" */
import { mark } from "./marking.js";
import { element, loadStored, pageData, player, say } from "./store.js";

/** @type {{ rules: Rules, sets: Record<string, Record<string, string>>, topics: Record<string, string> }} */
const { rules, sets, topics } = pageData;
/** @type {Record<string, Promise<Question[]>>} */
const loadedSets = {};
/** @type {Map<Question, Attempt>} */
const attempts = new Map();
/** @type {Question[]} */
let questions = [];
let place = 0, jumps = 0;

function atHand() {
  const question = questions[place];
  const attempt = attempts.get(question) ?? { text: "", wrongTries: 0, hinted: false, solved: false };
  attempts.set(question, attempt);
  return { question, attempt };
}

async function pickQuestions() {
  const chosen = () => sets[element("about").value][element("level").value], name = chosen();
  const all = await (loadedSets[name] ??= loadStored(name));
  if (name !== chosen()) return;
  questions = all.filter(({ topic }) => [topic, ""].includes(element("topic").value));
  goTo(0);
}

/** After the last question comes the first. @param {number} next */
function goTo(next) {
  place = (next + questions.length) % questions.length;
  const { question, attempt } = atHand();
  say("count", `Question ${place + 1} of ${questions.length} · ${topics[question.topic]}`);
  say("text", question.text);
  say("setting", question.setting);
  say("instruction", `Your answer. ${question.instruction}`);
  say("result", `Answer: ${question.answerText}`);
  element("solution").replaceChildren(
    ...question.solution.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
  );
  element("answer").value = attempt.text;
  showAttempt();
}

function showAttempt() {
  const { question, attempt: { verdict, text, hinted, solved } } = atHand(),
    scene = question.scenes[Number(solved)];
  say("verdict", (verdict?.kind === "wrong" ? `“${text}”: ` : "") + (verdict?.message ?? ""));
  element("verdict").dataset.kind = verdict?.kind;
  say("hint", hinted && !solved ? `Hint. ${question.hint}` : "");
  say("submit", solved ? "Next" : "Check");
  say("help", hinted ? "Show the solution" : "Hint");
  element("solved").hidden = !solved;
  element("help").disabled = element("skip").disabled = solved;
  if (scene !== player.stage?.scene) player.show(scene, { pin: null, jump: ++jumps });

  const scores = Object.entries(topics).flatMap(([name, title]) => {
    const tried = [...attempts].filter(([{ topic }, each]) =>
      topic === name && (each.solved || each.wrongTries)
    );
    const right = tried.filter(([, each]) => each.verdict?.kind === "right" && !each.wrongTries);
    return tried.length ? [`${title}: ${right.length} of ${tried.length}`] : [];
  });
  say("score", scores.join(" · ") || "no answers yet");
}

/** @param {string} text */
function answer(text) {
  const { question, attempt } = atHand();
  if (attempt.solved) return;
  element("answer").value = attempt.text = text;
  attempt.verdict = mark(question, text, rules);
  attempt.wrongTries += Number(attempt.verdict.kind === "wrong");
  attempt.hinted ||= attempt.wrongTries >= rules.triesToHint;
  attempt.solved = attempt.verdict.kind === "right" || attempt.wrongTries >= rules.triesToSolution;
  showAttempt();
}

element("form").onsubmit = (event) => {
  event.preventDefault();
  if (atHand().attempt.solved) goTo(place + 1);
  else answer(element("answer").value);
};
element("help").onclick = () => {
  const { attempt } = atHand();
  [attempt.solved, attempt.hinted] = [attempt.hinted, true];
  showAttempt();
};
element("back").onclick = () => goTo(place - 1);
element("skip").onclick = () => goTo(place + 1);
for (const id of ["level", "topic", "about"]) element(id).onchange = pickQuestions;
player.root.addEventListener("pin", (event) => {
  const text = atHand().question.clicks[/** @type {CustomEvent} */ (event).detail.index];
  if (text) queueMicrotask(() => answer(text)); // The player finishes with its click first.
});
pickQuestions();
