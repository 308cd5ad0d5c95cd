// Hardly any of this program's code is here: it brings in the library's regular expressions,
// streams and containers, to give the benchmark of compiling a large module that people wrote.
#include <algorithm>
#include <iostream>
#include <map>
#include <regex>
#include <unordered_map>

int main() {
  std::regex word("[a-z]+");
  std::unordered_map<std::string, int> counts;
  for (std::string line; std::getline(std::cin, line);)
    for (std::sregex_iterator at(line.begin(), line.end(), word), end; at != end; ++at)
      counts[at->str()]++;
  std::multimap<int, std::string> ranked;
  for (auto &[text, count] : counts) ranked.emplace(count, std::regex_replace(text, word, "<$&>"));
  for (auto &[count, text] : ranked) std::cout << count << ' ' << text << '\n';
}
