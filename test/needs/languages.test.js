// Skills that are not in English.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { plan, SKILL } from '../support/plans.js';
import { folder } from '../support/trees.js';

const decisionOn = (body, list = 'Read, Grep, Glob') =>
  plan(folder({ [SKILL]: `---\nname: s\nallowed-tools: ${list}\n---\n${body}\n` })).skills[0];

const TASKS = ['$ARGUMENTS の内容を要約する。', '总结 $ARGUMENTS 的内容。', '$ARGUMENTS 내용을 요약한다.'];

// The cause, and then what follows the task in Japanese, Chinese and Korean.
const OBSTACLES = [
  ['asks the user', 'ユーザーに確認する。', '然后询问用户。', '사용자에게 확인한다.'],
  ['asks the user', '削除してよいか確認する。', '等待确认，再继续。', '진행 여부를 확인한 후 계속한다.'],
  ['needs the conversation', '会話の内容も使う。', '结合当前对话。', '대화 내용도 쓴다.'],
  ['needs the conversation', '上記のエラーも調べる。', '根据上面的讨论。', '지금까지 논의한 내용도 쓴다.'],
  ['leaves a process running', 'サーバーを起動する。', '启动开发服务器。', '서버를 시작한다.'],
  ['starts agents or skills', 'エージェントに任せる。', '交给子代理。', '에이전트에 맡긴다.'],
  ['starts agents or skills', '翻訳スキルを使って訳す。', '调用翻译技能。', '번역 스킬을 호출한다.'],
  ['changes files', '誤字を修正する。', '修复错别字。', '오타를 수정한다.'],
  ['changes files', '結果を report.md に出力する。', '生成单元测试文件。', '테스트 파일을 작성하세요.'],
  ['searches the web', 'ウェブで検索する。', '联网搜索。', '웹 검색을 한다.'],
  ['does more than read', 'テストを実行する。', '运行测试。', '테스트를 실행한다.'],
];

for (const [index, task] of TASKS.entries()) {
  test(`${task} is forked, but not without its arguments`, () => {
    assert.is(decisionOn(task).outcome, 'forked');
    assert.match(decisionOn(task.replace('$ARGUMENTS', '')).reason, 'not all in English');
  });

  for (const [cause, ...sentences] of OBSTACLES) {
    test(`${sentences[index]} keeps a task from a fork`, () => {
      const { outcome, reason, line } = decisionOn(`${task}\n${sentences[index]}`);
      assert.equal([outcome, line], ['guarded', 6]);
      assert.match(reason, cause);
    });
  }
}

for (const [sentence, list] of [
  ['誤字を修正する。', 'Read, Edit'],
  ['運行測試。', 'Bash'],
  ['ウェブで検索する。', 'Read, WebSearch'],
]) {
  test(`${sentence} is no obstacle under ${list}`, () => {
    assert.is(decisionOn(`${TASKS[0]}\n${sentence}`, list).outcome, 'forked');
  });
}

for (const body of [
  'Résume le fichier $ARGUMENTS, puis demande une confirmation.',
  'Кратко изложи $ARGUMENTS и спроси пользователя.',
  `${TASKS[0]}\nПотом спроси пользователя.`,
]) {
  test(`${JSON.stringify(body)} is guarded, as we know no word of its language`, () => {
    assert.match(decisionOn(body).reason, 'not all in English');
  });
}

test.run();
