// Which prose we can read. English is parsed. In Chinese, Japanese and Korean we know only words that speak against a fork.
import { cached } from '../base/collections.ts';
import type { MarkdownFile } from '../claude/frontmatter.ts';
import { bodyOf, pattern, proseOf, wordSet } from './body.ts';

const COMMON_ENGLISH =
  wordSet(`the and of to for with that this it its is are be if or not from each every all any you your then
  when what which on by at into only use run read check review list find write report show create summarize summarise explain search`);
/** A few words, or a list of nouns, may well lack those, so there it takes one of these to show another language. */
const NOT_ENGLISH =
  /[\u00df-\u024f]|\b(?:d(?:er|ie|as|en|e)|und|el|l[aeo]s?|une?|que|para|il|het|een|dan|ao|yang|untuk|che)\b/;
/** Inline code, addresses, variables and tags, which are the same in every language. */
const NO_WORDS = /`[^`\n]*`|[/$<_]\S*/g;
const WORD = /[a-z\u00df-\u024f]{2,}/g;
const OTHER_SCRIPT = /[\u0370-\u1fff\u3040-\ud7af]/g;
const FIRST_CJK_LETTER = '\u3040';
/** About a sentence: fewer letters are a name or a trigger word. */
const LETTERS_OF_A_SENTENCE = 30;
/** In English prose these words make up about a third, and in terse lists a tenth. */
const LEAST_SHARE = 0.08;
const FEWEST_WORDS = 15;
const SAMPLED_CHARACTERS = 1000;

/** The language of all of the prose, if we know it. That of a text which is too long to read is unknown too. */
export const languageOf = cached((file: MarkdownFile): 'english' | 'cjk' | undefined => {
  const body = bodyOf(file);
  if (body.text.length < file.text.length) return undefined;
  const prose = proseOf(body);
  const letters = prose.match(OTHER_SCRIPT) ?? [];
  if (letters.length >= Math.min(LETTERS_OF_A_SENTENCE, prose.length / 4) && letters.length > 0)
    return letters.every((letter) => letter >= FIRST_CJK_LETTER) ? 'cjk' : undefined;

  const words = prose.slice(0, SAMPLED_CHARACTERS).toLowerCase().replace(NO_WORDS, ' ').match(WORD) ?? [];
  const english = words.filter((word) => COMMON_ENGLISH.has(word)).length;
  if (english >= words.length * LEAST_SHARE) return 'english';
  return !NOT_ENGLISH.test(words.join(' ')) && (english > 1 || words.length < FEWEST_WORDS) ? 'english' : undefined;
});

export const isReadable = (file: MarkdownFile): boolean => languageOf(file) === 'english';

export const hasOtherScript = (text: string): boolean => text.search(OTHER_SCRIPT) !== -1;

/** Each row is Japanese, Chinese and Korean. Grammar is not read, so a word may count where it is negated. */
export const CJK_WORDS = {
  user: pattern`${[
    /ユーザー?(?:[にへ](?![^。\n]{0,20}(?:報告|通知|案内)[^。\n]{0,8}[。\n])|と|の(?:確認|回答|返答|指示|選択|判断))|承認|許可を|ヒアリング|質問|尋ね|選(?:択さ|ば)せ|確認を[取求待得](?!.ず)|(?<!非)対話|[すい]か[?？]/,
    /[向让讓请請与與和跟问問待](?:用户|用戶|使用者|我)|(?:用户|用戶|使用者)(?:确认|確認|选择|選擇|同意|回答)|[询詢追提][问問]|确认后|批准|交互式|[吗嗎][?？]/,
    /사용자(?:에게|와|[의가]? (?:확인|선택|응답|답변))|물어|묻[고는]|질문|승인|[을를] (?:받|기다)|대화형|까요\?/,
  ]}`,
  /** The case in which an argument is missing. */
  noArgument: pattern`${[/未指定|指定されていない|引数(?:なし|が[な無空])/, /未(?:提供|指定)|[没沒]有(?:提供|指定)/, /(?:인자|인수)가 없/]}`,
  conversation: pattern`${[/会話|(?:この|現在の|前回の)セッション/, /[对對][话話]|[会會][话話]/, /대화|(?:현재|이번|이전) 세션/]}`,
  process: pattern`${[/バックグラウンド|サーバー?を起動/, /[后後]台|[启啟][动動].{0,6}服[务務]/, /백그라운드|서버를? (?:시작|실행)/]}`,
  Agent: pattern`${[/エージェント|agent ?[をにで]/, /子代理|智能[体體]/, /에이전트/]}`,
  Edit: pattern`${[/(?:修正|編集|実装|更新|保存)(?:する|して|しま)|書き[込出]/, /修[改复復]|[编編][辑輯]|保存|[写寫]入/, /(?:수정|구현|저장)[하한합해]/]}`,
  Bash: pattern`${[/(?:テスト|ビルド|コマンド)を実行|コミット(?:する|し)/, /[运運执執]行.{0,4}(?:[测測][试試]|命令)|提交/, /(?:테스트|빌드|명령어?)[을를]? 실행|커밋[하한합해]/]}`,
};
