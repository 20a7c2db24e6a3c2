// Skills that are not in English.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { plan, SKILL } from '../support/plans.js';
import { folder } from '../support/trees.js';

const decisionOn = (body, list = 'Read, Grep, Glob') =>
  plan(folder({ [SKILL]: `---\nname: s\nallowed-tools: ${list}\n---\n${body}\n` })).skills[0];

const TASKS = ['$ARGUMENTS の内容を要約する。', '总结 $ARGUMENTS 的内容。', '$ARGUMENTS 내용을 요약한다.'];

// By the cause: what follows the task in Japanese, Chinese and Korean.
const OBSTACLES = {
  'asks the user': ['ユーザーに確認する。', '然后询问用户。', '사용자에게 확인한다.'],
  'needs the conversation': ['会話の内容も使う。', '结合当前对话。', '대화 내용도 쓴다.'],
  'leaves a process running': ['サーバーを起動する。', '启动开发服务器。', '서버를 시작한다.'],
  'unlisted Agent': ['エージェントに任せる。', '交给子代理。', '에이전트에 맡긴다.'],
  'unlisted Edit': ['誤字を修正する。', '修复错别字。', '오타를 수정한다.'],
  'unlisted Bash': ['テストを実行する。', '运行测试。', '테스트를 실행한다.'],
};

for (const [index, task] of TASKS.entries()) {
  test(`${task} is forked, but not without its arguments`, () => {
    assert.is(decisionOn(task).outcome, 'forked');
    assert.match(decisionOn(task.replace('$ARGUMENTS', '')).reason, 'not all in English');
  });

  for (const [cause, sentences] of Object.entries(OBSTACLES)) {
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
  ['結果をユーザーに報告する。'],
  ['パスが未指定なら質問する。'],
]) {
  test(`${sentence} is no obstacle under ${list ?? 'a list that reads'}`, () => {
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
