// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * A request service in C++. Each line that a client sends is a request: the
 * milliseconds that its suppliers take. The service asks three suppliers at once, and
 * answers with the lowest price or with "timeout". A connection's answers come in the
 * order of its requests. On SIGTERM it answers all that it has read, and exits.
 *
 * Usage: quotes [DEADLINE_MS]. It prints its port on 127.0.0.1.
 */
#include <kpool.hpp>

#include <arpa/inet.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <iostream>
#include <string>
#include <vector>

using std::chrono::milliseconds;

/* Its requests keep it open until the last has been answered. */
struct connection {
	explicit connection(int socket) : fd(socket)
	{
	}

	~connection()
	{
		close(fd);
	}

	const int fd;
	std::string input; /* the main thread's */
	int answers = 0; /* the strand's, and so needs no lock */
};

static void answer(kp::pool &pool, connection &client, int delay, kp::clock::time_point deadline)
{
	std::array<long, 3> prices = {};
	kp::group suppliers(pool);

	for (size_t i = 0; i < prices.size(); i++) {
		suppliers.run([&prices, delay, i] {
			if (kp::sleep_for(milliseconds(delay)))
				prices[i] = 100L * static_cast<long>(prices.size() - i) + delay;
		});
	}

	std::string reply = std::to_string(++client.answers) + " ";

	if (suppliers.wait_until(deadline))
		reply += std::to_string(*std::min_element(prices.begin(), prices.end())) + "\n";
	else
		reply += "timeout\n";
	send(client.fd, reply.data(), reply.size(), MSG_NOSIGNAL);
}

/* Returns false when the client has no more to say, or has said too much in one line. */
static bool take_requests(kp::pool &pool, const std::shared_ptr<connection> &client,
			  milliseconds allowed)
{
	kp::strand in_order(pool, client->fd);
	std::array<char, 4096> text;
	ssize_t length = read(client->fd, text.data(), text.size());

	if (length <= 0)
		return false;

	client->input.append(text.data(), length);
	for (size_t end; (end = client->input.find('\n')) != std::string::npos;) {
		int delay = static_cast<int>(
			std::clamp(strtol(client->input.c_str(), nullptr, 10), 0L, 3600000L));
		auto deadline = kp::clock::now() + allowed;

		client->input.erase(0, end + 1);
		in_order.post([&pool, client, delay,
			       deadline] { answer(pool, *client, delay, deadline); },
			      kp::options().label("quote"));
	}
	return client->input.size() < text.size();
}

static int listen_on_loopback()
{
	sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, {} };
	auto *generic = reinterpret_cast<sockaddr *>(&address);
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(address);

	if (fd < 0 || bind(fd, generic, size) || listen(fd, SOMAXCONN) ||
	    getsockname(fd, generic, &size))
		throw std::system_error(errno, std::generic_category(), "cannot listen");
	std::cout << ntohs(address.sin_port) << std::endl;
	return fd;
}

static int catch_sigterm()
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, nullptr);
	return signalfd(-1, &signals, SFD_CLOEXEC);
}

static void serve(kp::pool &pool, milliseconds allowed)
{
	std::vector<pollfd> sources = { { catch_sigterm(), POLLIN, 0 },
					{ listen_on_loopback(), POLLIN, 0 } };
	std::vector<std::shared_ptr<connection>> clients(sources.size());

	while (!sources[0].revents) {
		if (poll(sources.data(), sources.size(), -1) < 0)
			continue;
		for (size_t i = sources.size() - 1; clients[i]; i--) {
			if (sources[i].revents && !take_requests(pool, clients[i], allowed)) {
				sources.erase(sources.begin() + static_cast<long>(i));
				clients.erase(clients.begin() + static_cast<long>(i));
			}
		}

		int fd = sources[1].revents ?
				 accept4(sources[1].fd, nullptr, nullptr, SOCK_CLOEXEC) :
				 -1;

		if (fd >= 0) {
			sources.push_back({ fd, POLLIN, 0 });
			clients.push_back(std::make_shared<connection>(fd));
		}
	}
}

int main(int argc, char **argv)
try {
	kp::config config;

	config.name = "quotes";
	config.core_size = 16;
	/* When the queue is full the service stops reading, and TCP holds the clients back. */
	config.reject = KPOOL_REJECT_BLOCK;

	kp::pool pool(config);

	serve(pool, milliseconds(argc > 1 ? std::stoi(argv[1]) : 500));
	pool.drain();
} catch (const std::exception &error) {
	std::cerr << "quotes: " << error.what() << '\n';
	return 1;
}
