// Tells a question that the work waits for from a closing offer to do more, by the words alone.
import { plainWords } from '../../../shared/format/wording';
import { excerpt } from '../../../shared/util/text';

const TAIL_CHARS = 4000;
const MAX_QUESTION_CHARS = 300;

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'), 'i');

const QUESTION = /[?？؟]["'”’)\]*_]*( \([^()]*\)\.?)?$/;
/** Asks for an answer with no question mark. */
const REQUEST = anyOf(
  String.raw`\b(let me know|tell me|please (say|specify|advise|indicate)) (which|what(?! you think)|whether|where|how you)`,
  String.raw`\bplease (confirm|clarify|choose|pick|decide|provide|share)\b`,
  String.raw`\bI need (to know|you to|your (decision|input|answer|confirmation|approval))\b`,
);
/** Says that the work has stopped for an answer. */
const WAITS = anyOf(
  String.raw`\bbefore I (can )?(continue|proceed|start|begin|go|make|change|write|implement|touch|do)\b`,
  String.raw`\bonce (you|I (know|have|hear))\b`,
  String.raw`\b(can't|cannot|unable to) (continue|proceed|finish|go on)\b`,
  String.raw`\b(waiting|wait|blocked) (for|on) (you|your)\b`,
);
const OFFER = anyOf(
  String.raw`\b(want|like|need|for) me to\b`,
  String.raw`\b(shall|should|can|may) I\b`,
  String.raw`\b(would you|do you|you'd) (also )?(like|want)\b`,
  '^want\\b',
);
const COURTESY = anyOf(
  String.raw`\b(anything|something|what) (else|more|further)\b`,
  String.raw`\bany (other |more |further )?(questions|changes|feedback|thoughts)\b`,
  String.raw`\b(make sense|(looks?|sounds?) (good|right|ok)|work for you|what you (had in mind|wanted|meant)|(that|this) help)\b`,
  String.raw`\bwhat('s| is)? next\b|\b(do|on|tackle) next\b|\bhow can I help\b|\bwhat do you think\b`,
);
/** What follows finished work. */
const EXTRA = anyOf(
  String.raw`\b(also|too|as well|additional|follow-?up|while I)\b`,
  String.raw`\b(I|to) (go ahead and )?(commit|push|open|merge|run|explain|walk|document|summari[sz]e|(create|draft) a (PR|pull|commit))\b`,
);
const TO_USER = /\b((should|shall) (I|it|we|the)|(do|would|can|could|did) you)\b.*[?？]/i;
const CHOICE = /\b(which|either|or(?! (not|leave|keep|is th|are you)))\b/i;
const GO_ON = /\b(proceed|continue|go ahead|go on|carry on)\b/i;
const ASKS_LEAVE = /\b(shall|should|can|may) I\b/i;
const ADDS =
  /\bI (go ahead and )?(add|write|update|create|include|extend|clean|tidy|look|help|do the same|apply the same)\b/i;
const BEGIN = /\b(implement|apply|fix|make (the|th[ie]se?|that)|start|do (it|that|this|so))\b/i;

function waitsFor(sentence: string, hasChanges: boolean): boolean {
  if (COURTESY.test(sentence)) return false;
  if (!OFFER.test(sentence)) return true;
  if (EXTRA.test(sentence)) return false;
  if (CHOICE.test(sentence) || GO_ON.test(sentence) || /\b(what|how|where)\b.*\b(should|you)\b/i.test(sentence))
    return true;
  if (hasChanges) return ASKS_LEAVE.test(sentence) && !ADDS.test(sentence);
  return ASKS_LEAVE.test(sentence) || BEGIN.test(sentence);
}

const sentencesOf = (paragraph: string): string[] =>
  paragraph.split(/\n|(?<=[.?!]["'”’)*_]*) +(?=[^a-z (])|(?<=[。？！])/).flatMap((sentence) => {
    const text = plainWords(sentence.replace(/^\s*([-*•]|\d+[.)])(\s|$)/, ''));
    return text || [];
  });

const isList = (paragraph: string): boolean => /^\s*([-*•]|\(?\w[.)]|\**Option \w)/.test(paragraph);

/** The question that an agent's last words stop on, if there is one. `hasChanges` is whether it has changed a file. */
export function questionIn(lastWords: string, hasChanges: boolean): string | undefined {
  const paragraphs = lastWords
    .replaceAll('\r\n', '\n')
    .replace(/^ *(```|~~~)[\s\S]*?^ *\1.*$/gm, '')
    .slice(-TAIL_CHARS)
    .replace(/^ *[>#|].*$/gm, '')
    .replace(/`[^`\n]*\?`/g, '$&\u200b')
    .split(/\n\s*\n/)
    .filter((paragraph) => paragraph.trim());
  const isAsking = (sentence: string): boolean => QUESTION.test(sentence) || REQUEST.test(sentence);
  const all = paragraphs.flatMap(sentencesOf);
  const saysItWaits = all.some((sentence) => WAITS.test(sentence)) && all.some(isAsking);

  // A question is closing if only its choices, or advice on them, come after it.
  const isAdvice = (sentence: string): boolean =>
    /\b(I('d| would| can| recommend| suggest| lean|'ll)|either|option|if (you|so|not)|let me know|both|otherwise|depend\w*)\b/i.test(
      sentence,
    );
  const closing: string[] = [];
  for (const paragraph of paragraphs.toReversed()) {
    const [lead = '', ...items] = paragraph.split(/\n(?=\s*(?:[-*•]|\(?\w[.)]) )/);
    const listed = (isList(lead) ? [lead, ...items] : items).flatMap(sentencesOf);
    const prose = isList(lead) ? [] : sentencesOf(lead);
    const end = prose.findLastIndex((sentence) => !isAsking(sentence) && !isAdvice(sentence));
    // A question to the user may be followed by the reasons for it, unlike one that the agent goes on to answer.
    const isClosing = (sentence: string, at: number): boolean =>
      isAsking(sentence) && (at > end || TO_USER.test(sentence));
    closing.unshift(...prose.filter(isClosing), ...listed.filter((item) => QUESTION.test(item)));
    if (end >= 0) break;
  }
  const isReal = (sentence: string): boolean => waitsFor(sentence, hasChanges);
  const question =
    closing.find(isReal) ??
    (saysItWaits ? all.findLast((each) => isAsking(each) && !COURTESY.test(each) && !EXTRA.test(each)) : undefined);
  return question && excerpt(question.replaceAll('\u200b', ''), MAX_QUESTION_CHARS);
}
