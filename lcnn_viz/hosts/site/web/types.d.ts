// The data that course/views.py and course/questions.py write.

import type { SceneData } from "../../../player/web/types.d.ts";

/** The example that a view shows, and the value of each switch. */
export type Choices = Record<string, string | null>;

export interface View {
  queries: string[];
  choices: Choices;
  stored: string;
}

export interface Rules {
  spellings: [pattern: string, replacement: string][][];
  number: string;
  axisTags: [pattern: string, replacement: string][];
  tagged: string;
  right: string;
  wrong: string;
  unread: string;
  triesToHint: number;
  triesToSolution: number;
}

export interface Question {
  topic: string;
  text: string;
  setting: string;
  instruction: string;
  form: "number" | "shape" | "cell" | "set";
  /** The right one first. */
  answers: { numbers: number[]; tolerance: number; diagnosis: string }[];
  answerText: string;
  hint: string;
  solution: string[];
  /** What a click on each item of the scene answers. */
  clicks: string[];
  /** As asked, and as solved. */
  scenes: [SceneData, SceneData];
}

export interface Verdict {
  kind: "right" | "wrong" | "unread";
  message: string;
}

export interface Attempt {
  verdict?: Verdict;
  text: string;
  wrongTries: number;
  hinted: boolean;
  solved: boolean;
}
