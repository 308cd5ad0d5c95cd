// Containers, strings, streams, virtual calls and lambdas. Nothing is thrown.
#include <algorithm>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

namespace shop {
struct Item {
  virtual ~Item() = default;
  virtual int price() const = 0;
};
struct Bread : Item {
  int price() const override { return 3; }
};
struct Cheese : Item {
  explicit Cheese(int grams) : grams(grams) {}
  int price() const override { return grams / 20; }
  int grams;
};

int discount(int price) { return price > 10 ? price - 2 : price; }
int discount(int price, int members) { return discount(price) - members; }
}

template <typename T> T larger(T one, T other) { return one < other ? other : one; }

static std::optional<int> position(const std::vector<int> &prices, int wanted) {
  auto found = std::find(prices.begin(), prices.end(), wanted);
  if (found == prices.end()) return std::nullopt;
  return found - prices.begin();
}

static std::string greeting = "inventory";
thread_local int visits = 1;

int main() {
  std::vector<std::unique_ptr<shop::Item>> items;
  for (int grams = 100; grams < 600; grams += 150) items.push_back(std::make_unique<shop::Cheese>(grams));
  items.push_back(std::make_unique<shop::Bread>());
  std::vector<int> prices;
  for (const auto &item : items) prices.push_back(shop::discount(item->price(), visits));
  std::sort(prices.begin(), prices.end(), [](int one, int other) { return one > other; });

  std::map<std::string, int> counts;
  std::unordered_map<int, double> shares;
  std::istringstream words("pear fig pear plum fig pear");
  for (std::string word; words >> word;) shares[++counts[word]] += 0.25;
  static std::function<int(int)> taxed = [](int price) { return price + larger(price / 10, 1); };
  auto shared = std::make_shared<int>(taxed(prices.at(0)));

  std::cout << greeting + ": " << *shared << ' ' << position(prices, 2).value() << ' ' << larger(shares[1], 0.5) << '\n';
  for (const auto &[word, count] : counts) std::cout << word << '=' << count << ' ';
  std::cout << (dynamic_cast<shop::Bread *>(items.back().get()) != nullptr) << std::endl;
}
