// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * uv_getaddrinfo() and uv_getnameinfo(). Their synchronous forms count the request in
 * the loop, without a lock, so here they are given a loop of their own.
 */
#include <string.h>

#include "libuv.h"

#define DNS_TENANT 1

DECLARE_REAL(uv_getaddrinfo);
DECLARE_REAL(uv_getnameinfo);

/*
 * As in libuv, lookups get at most half of the workers, so that a dead name server cannot
 * stop all other work. A lone worker gets no cap, which would reorder its queue.
 */
static void submit_lookup(struct job *job, uv_loop_t *loop)
{
	struct kpool_config config = KPOOL_CONFIG_INIT;
	struct kpool *pool = libuv_pool_get();

	if (pool && !kpool_get_config(pool, &config))
		kpool_set_tenant_share(pool, DNS_TENANT, 1,
				       config.max_size > 1 ? (config.max_size + 1) / 2 : 0);
	libuv_pool_put();
	kpool_task_set_tenant(&job->task, DNS_TENANT);
	job_submit(job, loop, "dns");
}

static int look_up(const char *node, const char *service, const struct addrinfo *hints,
		   struct addrinfo **found)
{
	uv_getaddrinfo_t req = {};
	uv_loop_t loop = {};
	int err = real(uv_getaddrinfo)(&loop, &req, NULL, node, service, hints);

	*found = req.addrinfo;
	return err;
}

/*
 * libuv refuses some names at once, by rules that differ between its versions. Invalid
 * flags let it apply those rules, and then stop the C library before it looks anything up.
 */
static bool libuv_accepts(const char *node, const char *service)
{
	static const struct addrinfo invalid = { .ai_flags = ~0 };
	struct addrinfo *found;
	int err = look_up(node, service, &invalid, &found);

	if (found)
		freeaddrinfo(found);
	return err != UV_EINVAL && err != UV_E2BIG;
}

static void addrinfo_work(struct job *job)
{
	uv_getaddrinfo_t *req = job->req;

	req->retcode = look_up(req->hostname, req->service, req->hints, &req->addrinfo);
}

static void addrinfo_done(struct job *job)
{
	uv_getaddrinfo_t *req = job->req;

	req->hints = NULL;
	req->hostname = NULL;
	req->service = NULL;
	if (job->status)
		req->retcode = UV_EAI_CANCELED;
	req->cb(req, req->retcode, req->addrinfo);
}

/* Copies @from, which may be NULL, to *@room, and moves that past the copy. */
static void *keep(char **room, const void *from, size_t size)
{
	void *copy = from ? memcpy(*room, from, size) : NULL;

	*room += size;
	return copy;
}

int uv_getaddrinfo(uv_loop_t *loop, uv_getaddrinfo_t *req, uv_getaddrinfo_cb getaddrinfo_cb,
		   const char *node, const char *service, const struct addrinfo *hints)
{
	static const struct job_ops ops = { UV_GETADDRINFO, addrinfo_work, addrinfo_done };
	size_t node_size = node ? strlen(node) + 1 : 0;
	size_t service_size = service ? strlen(service) + 1 : 0;
	struct job *job = NULL;
	char *room;

	if (req && getaddrinfo_cb && libuv_accepts(node, service))
		job = job_new(&ops, req, sizeof(*hints) + node_size + service_size);
	if (!job)
		return real(uv_getaddrinfo)(loop, req, getaddrinfo_cb, node, service, hints);

	room = (char *)job->extra;
	req->hints = keep(&room, hints, sizeof(*hints));
	req->hostname = keep(&room, node, node_size);
	req->service = keep(&room, service, service_size);
	req->loop = loop;
	req->cb = getaddrinfo_cb;
	req->addrinfo = NULL;
	req->retcode = 0;
	submit_lookup(job, loop);
	return 0;
}

static void nameinfo_work(struct job *job)
{
	uv_getnameinfo_t *req = job->req, sync = {};
	uv_loop_t loop = {};

	req->retcode = real(uv_getnameinfo)(&loop, &sync, NULL, (struct sockaddr *)&req->storage,
					    req->flags);
	memcpy(req->host, sync.host, sizeof(req->host));
	memcpy(req->service, sync.service, sizeof(req->service));
}

static void nameinfo_done(struct job *job)
{
	uv_getnameinfo_t *req = job->req;

	if (job->status)
		req->retcode = UV_EAI_CANCELED;
	if (req->retcode)
		req->getnameinfo_cb(req, req->retcode, NULL, NULL);
	else
		req->getnameinfo_cb(req, 0, req->host, req->service);
}

/* Returns 0 for an address that libuv refuses. */
static size_t address_size(const struct sockaddr *addr)
{
	if (addr && addr->sa_family == AF_INET)
		return sizeof(struct sockaddr_in);
	return addr && addr->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : 0;
}

int uv_getnameinfo(uv_loop_t *loop, uv_getnameinfo_t *req, uv_getnameinfo_cb getnameinfo_cb,
		   const struct sockaddr *addr, int flags)
{
	static const struct job_ops ops = { UV_GETNAMEINFO, nameinfo_work, nameinfo_done };
	typeof(&uv_getnameinfo) original = real(uv_getnameinfo);
	size_t size = address_size(addr);
	struct job *job = req && getnameinfo_cb && size ? job_new(&ops, req, 0) : NULL;

	if (!job)
		return original(loop, req, getnameinfo_cb, addr, flags);

	memcpy(&req->storage, addr, size);
	req->loop = loop;
	req->getnameinfo_cb = getnameinfo_cb;
	req->flags = flags;
	req->retcode = 0;
	submit_lookup(job, loop);
	return 0;
}
