// Words of Japanese, Chinese and Korean that keep a skill from a fork. No grammar is read, so they count wherever they stand.
import type { Skill } from '../claude/types.ts';
import { formatRule, type Rule } from '../policy/rules.ts';
import { bodyOf, matchesIn, passageAt, pattern } from './body.ts';
import { SESSION_CLAIMS } from './session.ts';
import type { Passage } from './types.ts';

type Sign = [claim: string, words: RegExp, metBy?: RegExp];

const sign = (claim: string, words: [ja: RegExp, zh: RegExp, ko: RegExp], metBy?: RegExp): Sign => [
  claim,
  pattern`${words}`,
  metBy,
];

const SIGNS = [
  sign(SESSION_CLAIMS.user, [
    /ユーザー?(?:[にへと]|の(?:確認|回答|返答|指示|選択|判断))|承認|許可を|ヒアリング|質問|尋ね|聞[いきく]|選(?:択さ|ば)せ|確認(?:を[取求待得]|してから|後)|[よ良い]いか|対話|[すい]か[?？]/,
    /[向让讓请請与與和跟问問](?:用户|用戶|使用者|我)|(?:用户|用戶|使用者)(?:确认|確認|选择|選擇|同意|回答)|[询詢追提][问問]|等待|确认后|批准|交互式|[吗嗎][?？]/,
    /사용자(?:에게|와|[의가]? (?:확인|선택|응답|답변))|물어|묻[고는]|질문|승인|확인[을한]? (?:받|후)|기다|대화형|까요\?/,
  ]),
  sign(SESSION_CLAIMS.conversation, [
    /会話|やり取り|(?:この|現在の|前回の)セッション|(?:上記|直前|先ほど)の(?:エラー|コード|内容)|以降の(?:回答|作業)/,
    /[对對][话話](?!框)|[会會][话話]|[讨討][论論]|[刚剛]才|上面的/,
    /대화|논의|지금까지|방금|(?:현재|이번|이전) 세션/,
  ]),
  sign(SESSION_CLAIMS.process, [
    /バックグラウンド|サーバー?を起動/,
    /[后後]台|[启啟][动動].{0,6}服[务務]/,
    /백그라운드|서버를? (?:시작|실행)/,
  ]),
  sign('starts agents or skills', [
    /エージェント|agent ?[をにで]|スキル(?:を(?:使っ|使用し|実行|呼)|に従)/,
    /子代理|智能[体體]|[调調使]用.{1,30}技能/,
    /에이전트|스킬[을를] (?:사용[하해]|실행|호출)/,
  ]),
  sign(
    'changes files',
    [
      /(?:修正|編集|実装|保存)(?:する|して|しま|(?=\r?\n))|リファクタリング[すし]|書き[込出]|(?:ファイル|テスト|\.\w+`?) ?[をに]?(?:作成|生成|出力|追[加記]|更新)/,
      /修[改复復]|[编編][辑輯]|重[构構]|保存|[写寫]入|(?:生成|[创創]建|更新).{0,10}(?:文件|檔案)/,
      /(?:수정|구현|저장)[하한합해]|(?:파일|\.\w+`?) ?[을를] (?:작성|생성|업데이트)/,
    ],
    /^(?:Write|Edit|Bash$)/,
  ),
  sign(
    'searches the web',
    [/(?:ウェブ|web ?)で?検索/, /[联聯上][网網]|[网網][络絡页頁]搜/, /웹 ?검색/],
    /^(?:Web|mcp__)/,
  ),
  sign(
    'does more than read',
    [
      /実行|作成|生成|追加|削除|更新|コミット|プッシュ/,
      /[运運执執]行|生成|[创創]建|添加|[删刪]除|更新|提交|推送/,
      /실행|작성|생성|추가|삭제|업데이트|커밋|푸시/,
    ],
    /^(?:Bash|Write|Edit|mcp__)/,
  ),
];

/** The first sign against a fork that has these rules. `claim` follows "it perhaps". */
export function signInCjk(skill: Skill, rules: readonly Rule[]): (Passage & { claim: string }) | undefined {
  for (const [claim, words, metBy] of SIGNS) {
    const [match] = rules.some((rule) => metBy?.test(formatRule(rule))) ? [] : matchesIn(bodyOf(skill), words);
    if (match) return { claim, ...passageAt(skill.text, match.index) };
  }
  return undefined;
}
