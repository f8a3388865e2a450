// The built-in stop words. The scripts differ, so by default all lists apply at once.
#include "text/stop_words.hpp"

#include <tsl/robin_set.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "core/parallel.hpp"
#include "text/tokenizer.hpp"
#include "topick/text.hpp"

namespace topick {
namespace {

constexpr const char* kEnglishStopWords = R"(
  about above according across after afterwards again against ago al all almost along already also
  although always am among amongst an and another any anybody anyone anything anyway anywhere are
  aren't around as at away be became because become becomes becoming been before behind being below
  beside besides between beyond both but by can can't cannot could couldn't despite did didn't do
  does doesn't doing don't done down during e.g each either else elsewhere enough especially et etc
  even ever every everybody everyone everything everywhere except few for from further get gets
  getting got had hadn't has hasn't have haven't having he he'd he'll hence her here hers herself
  him himself his how however i'd i'll i'm i've i.e if in including indeed inside instead into is
  isn't it its itself just later least less let like many may maybe me meanwhile might more moreover
  most mostly mr mrs ms much must mustn't my myself namely near neither never nevertheless next no
  nobody none nor not nothing now nowhere of off often on once one ones only onto or other others
  otherwise ought our ours ourselves out over own per perhaps quite rather really said same say says
  several shall she she'd she'll should shouldn't since so some somebody somehow someone something
  sometimes somewhere soon still such than that the their theirs them themselves then there thereby
  therefore these they they'd they'll they're they've this those though three through throughout
  thus to together too toward towards two under unless until up upon us very via vs was wasn't we
  we'd we'll we're we've well were weren't what whatever when whenever where whereas whereby
  wherever whether which while who whoever whom whose why will with within without won't would
  wouldn't yes yet you you'd you'll you're you've your yours yourself yourselves
  a b c d e f g h i j k l m n o p q r s t u v w x y z
)";

// ICU's dictionary joins many function words in pairs (他的, 都是), so those are listed too.
// The single characters also steer the tokenizer: to change them would change how saved models
// read.
constexpr const char* kChineseStopWords = R"(
  的 地 得 之 了 着 过 所 者 们 吗 呢 吧 啊 呀 嘛 哦 啦 么 等 等等 般 似的 而已 的话 第 化 性 式
  我 你 您 他 她 它 其 此 这 那 哪 谁 啥 何 某 每 各 该 本 另 自 己 彼 我们 你们 他们 她们 它们 咱们
  自己 自身 本身 大家 人们 别人 他人 彼此 对方 其他 其它 其中 其余 有人 有些 有的 某些 某个 某种
  这个 这些 这样 这种 这里 这么 这次 这位 这部 这本 这场 这一 这时 这是 这就是 那个 那些 那样 那种
  那里 那么 那时 那是 哪里 哪些 哪个 什么 怎么 怎样 怎么样 如何 为何 为什么 多少 如此 任何 所有 一切
  每个 每一 各种 各个 各自 种种 整个 全部 另一 另外 另一个 此时 此后 此外 此次 因此 从此 为此 由此
  我的 你的 他的 她的 它的 自己的 人的 中的 上的 下的 里的 后的 来的 到的 性的 的是 的人 新的 大的
  我是 他是 她是 他在 她在 我在 都是 也是 就是 还是 只是 更是 正是 而是 不是 却是 又是 才是 总是 便是
  了一 是在 是一 就在 都有 也有 还有 只有 没有 有着 有了 成了 到了 出了 上了 为了 除了 并不 也不 都不
  在 于 从 向 往 到 至 对 把 被 将 给 让 使 令 为 以 由 因 与 和 跟 同 及 或 比 按 据 靠 凭 当 随 经
  对于 关于 由于 至于 根据 按照 通过 经过 随着 作为 以及 及其 或者 或是 包括 使得 以便 以为 在于
  而 且 并 但 却 则 若 如 虽 即 既 乃 亦 故 而且 并且 但是 可是 然而 不过 虽然 尽管 即使 因为 所以
  于是 因而 从而 然后 如果 只要 无论 不管 不论 不仅 不但 甚至 以至 以致 否则 既然 同时 同样 比如 例如
  不 没 无 未 非 别 也 都 就 才 又 再 还 只 仅 很 更 最 太 极 挺 较 颇 越 已 曾 正 便 仍 总 皆 均 尚
  连 竟 刚 常 共 全 相 已经 曾经 正在 一直 仍然 依然 始终 终于 最终 最后 后来 从来 从未 再次 再度 重新
  非常 十分 很快 更加 比较 相当 特别 尤其 完全 几乎 似乎 仿佛 也许 或许 可能 当然 其实 原来 原本 本来 竟然
  居然 究竟 到底 突然 渐渐 逐渐 不断 往往 常常 经常 有时 即将 马上 立即 不久 随后 随即 一起 一同 一样
  一般 一定 一再 一度 一旦 一边 不再 不同 不可 不得 不得不 并非 并没有 仅仅 越来越 互相 相互 分别
  是 有 会 能 要 可 应 须 想 来 去 说 做 成 出 起 入 进 回 用 看 见 叫 称 带 受 打 走 开 发 作 像
  可以 能够 应该 应当 必须 需要 不能 不会 不要 只能 只好 无法 得以 成为 变成 进行 开始 具有 拥有 得到
  受到 遭到 来到 来自 出来 起来 下来 下去 过来 看到 表示 认为 觉得 知道 来说 而言 所谓 有关 相关 予以 加以
  上 下 中 里 内 外 前 后 间 时 处 边 之中 之间 之后 之前 之下 之上 之外 之内 之一 之际 以后 以前 以来
  以上 以下 当中 当时 当年 时候 期间 目前 现在 如今 今天 方面 年 月 日 天 岁
  一 二 两 三 四 五 六 七 八 九 十 百 千 万 几 多 少 半 些 余 大 小 好 新 老 人 事 子 儿
  个 位 名 种 次 场 部 篇 件 条 只 段 份 点 家 一个 两个 三个 几个 一些 一点 一种 一次 一场 一部 一本
  一位 一名 一段 一件 一条 一份 一家 一天 一年 一群 一系列 两人 二人 第一 第二 第三 许多 很多 不少 众多
  這 們 個 與 為 於 從 對 將 給 讓 當 經 還 沒 無 別 總 卻 則 雖 並 會 來 說 見 開 時 後 間 裡 裏 邊
  兩 幾 種 過 著 嗎 誰 該 應 連 點 一個 一個人 一種 一點 這個 這些 這樣 這種 這裡 這麼 這是 那個 那樣
  那麼 什麼 怎麼 為什麼 我們 你們 他們 她們 因為 為了 雖然 然後 最後 後來 已經 曾經 終於 沒有 還是
  還有 無法 對於 關於 於是 應該 時候 現在 之後 之間 開始 成為 許多 其實 當然 一樣 覺得
)";

constexpr const char* kRussianStopWords = R"(
  без более больше будем будет будто буду будут бы был была были было быть вам вами вас ваш ваша
  ваше ваши вдруг ведь весь вместе вместо вне во вокруг вообще вот вполне впрочем все всё всегда
  всего всей всем всём всеми всему всех всю вся вы где да даже два две двух для до должен должна
  должно должны другая другие другим других другого другое другой его ее её ей ему если есть еще ещё
  ею же за зато затем зачем здесь ибо из или им именно ими иначе иногда их каждый кажется как
  какая какие каким каких какого какое какой кем ко когда кого ком кому конечно которая которого
  которое которой котором которому которую которые который которым которыми которых кроме кто куда
  ли либо лишь между менее меня мне многие многих много мной могли мог могла могут мое моё моей
  может можно мои мой моя мы на над надо наиболее нам нами например нас наш наша наше нашего нашей
  нашем наши наших не него нее неё ней некоторые некоторых нельзя нем нём нему нередко несколько
  несмотря нет ни нибудь никак никогда никто ним ними них ничего но ну нужно об оба обо один одна
  однако одним одно одного одной одном около он она они оно опять особенно от откуда очень перед по
  под пока поскольку после потом потому почему почти поэтому прежде при причем причём про просто
  против пусть ради раз разве сам сама сами само самого самое самой самом самые самый самых свое
  своё своего своей своем своём своему свои своим своими своих свой свою своя себе себя сейчас
  сквозь сколько слишком словно снова со собой совсем сразу среди стал стала стали стало стать столь
  та так такая также таки такие таким таких такого такое такой таком там те тебе тебя тем теми
  теперь тех то тобой тогда того тоже той только том тому тот три ту туда тут ты уж уже хоть хотя
  часто чего чей чем чём чему через что чтоб чтобы чуть эта эти этим этими этих это этого этой этом
  этому этот эту является являются
  а б в г д е ё ж з и й к л м н о п р с т у ф х ц ч ш щ ъ ы ь э ю я
)";

// Surnames that are seldom words, the syllables into which ICU cuts foreign names, and the
// commonest of those names.
constexpr const char* kChineseNamePieces = R"(
  王 李 张 刘 陈 杨 黄 赵 吴 周 徐 孙 朱 胡 郭 林 郑 梁 谢 宋 唐 许 韩 冯 邓 曹 彭 肖 萧 田 董 袁 潘
  蒋 蔡 杜 叶 程 苏 魏 吕 丁 沈 姚 姜 崔 谭 陆 汪 范 廖 贾 邹 孟 秦 邱 尹 薛 闫 侯 史 陶 黎 贺 顾 郝
  龚 邵 严 覃 孔 汤 傅 俞 邢 倪 葛 聂 柳 岳 殷 耿 翟 詹 甄 霍 卓 庞 施 樊 洪 裴 柯 阮
  張 劉 陳 楊 黃 趙 吳 孫 鄭 謝 許 韓 馮 鄧 蕭 蔣 葉 蘇 呂 譚 陸 賈 鄒 羅 盧
  阿 埃 艾 安 奥 巴 贝 波 伯 布 达 戴 丹 德 迪 蒂 顿 恩 尔 菲 夫 弗 格 哈 赫 吉 加 杰 卡 凯 科 克 库
  拉 莱 兰 朗 勒 雷 蕾 丽 利 莉 琳 卢 鲁 伦 罗 洛 玛 迈 麦 曼 梅 蒙 米 莫 姆 娜 纳 妮 尼 诺 欧 帕 佩
  普 奇 乔 瑞 萨 塞 森 莎 丝 斯 索 塔 泰 坦 特 提 托 瓦 威 韦 维 沃 西 希 逊 雅 亚 娅 耶 伊 泽 扎 兹
  基 薇 温 黛 茜 芙 纽 芬 宾 康 肯 赛 克里 克斯 里斯 斯特 斯坦 斯基
  杰克 约翰 汤姆 彼得 保罗 乔治 查理 比尔 大卫 戴维 马克 麦克 迈克 尼克 托尼 萨姆 山姆 亨利 威廉 杰西 吉姆 比利
  丹尼 安迪 本杰明 罗伯特 理查德 爱德华 詹姆斯 迈克尔 弗兰克 史蒂夫 史蒂文 丹尼尔 克里斯 托马斯 查尔斯 安德鲁
  玛丽 安娜 安妮 艾玛 露西 苏珊 苏菲 莎莉 凯特 贝拉 莎拉 丽莎 劳拉 琳达 海伦 珍妮 凯瑟琳 伊丽莎白 爱丽丝 玛丽亚
  琼斯 史密斯 泰勒 帕克 布朗 兰克 布里 尼亚 米亚 罗拉 曼尼
)";

struct NamedList {
  std::string_view name;
  const char* words;
};

constexpr std::array kLists{
    NamedList{"english", kEnglishStopWords}, NamedList{"chinese", kChineseStopWords},
    NamedList{"chinese-names", kChineseNamePieces}, NamedList{"russian", kRussianStopWords}};

}  // namespace

std::optional<std::vector<std::string>> built_in_stop_words(std::string_view name,
                                                            Segmentation segmentation) {
  std::vector<std::string> words;
  for (const NamedList& list : kLists) {
    // Where every character is a word, these are also the halves of ordinary ones.
    const bool is_default =
        list.words != kChineseNamePieces || segmentation != Segmentation::kCharacters;
    if (name != list.name && !(name == "default" && is_default)) continue;
    std::istringstream stream(list.words);
    for (std::string word; stream >> word;) words.push_back(word);
  }
  if (words.empty() && name != "none") return std::nullopt;
  return words;
}

StopWords::StopWords(const TextSettings& text)
    : words_(text.stop_words ? *text.stop_words
                             : *built_in_stop_words("default", text.segmentation)) {
  Tokenizer tokenizer;
  for (std::string& word : words_) word = tokenizer.spelling(word);
  std::ranges::sort(words_);
  words_.erase(std::unique(words_.begin(), words_.end()), words_.end());
}

std::vector<std::uint8_t> StopWords::among(LabelsView words) const {
  std::vector<std::uint8_t> found(words.size());
  if (words_.empty()) return found;
  const tsl::robin_set<std::string_view> listed(words_.begin(), words_.end());
  parallel_runs(words.size(), 1 << 14, [&](std::int32_t first, std::int32_t last) {
    Tokenizer tokenizer;
    for (std::int32_t i = first; i < last; ++i)
      found[i] = listed.count(tokenizer.spelling(words[i]));
  });
  return found;
}

}  // namespace topick
