// The service worker, which keeps the site's files so that it works offline.
//
// Every file but the page has its contents' hash, or its version, in its name. So a kept file is never out of date.

declare const self: ServiceWorkerGlobalScope;
/** `web/build` defines the files that every visit needs, and the folder of clang, which is kept once it has been used. */
declare const FILES: string[];
declare const CLANG_FOLDER: string;

const CACHE = `phistep ${self.registration.scope}`;
const address = (file: string) => new URL(file, self.registration.scope).href;
const isKept = (url: string) => FILES.map(address).includes(url) || url.startsWith(address(CLANG_FOLDER));

self.addEventListener("install", (event) => {
  const requests = FILES.map((file) => new Request(file, { cache: file === "./" ? "no-cache" : "default" }));
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(requests)));
});

self.addEventListener("activate", (event) => event.waitUntil(removeOldFiles()));

self.addEventListener("fetch", (event) => {
  const url = event.request.url.replace(/[?#].*/, "").replace(/index\.html$/, "");
  if (isKept(url)) event.respondWith(url === address("./") ? page(event.request) : file(event));
});

async function removeOldFiles() {
  const cache = await caches.open(CACHE);
  for (const request of await cache.keys()) {
    if (!isKept(request.url)) await cache.delete(request);
  }
  await self.clients.claim();
}

/** The page comes from the network if it can, so that a new release is seen at once. */
async function page(request: Request) {
  try {
    return await fetch(request);
  } catch {
    return (await caches.match(address("./"), { cacheName: CACHE })) ?? Response.error();
  }
}

async function file(event: FetchEvent) {
  const cache = await caches.open(CACHE);
  const kept = await cache.match(event.request, { ignoreVary: true });
  if (kept) return kept;
  const response = await fetch(event.request);
  if (response.ok) event.waitUntil(cache.put(event.request, response.clone()));
  return response;
}

export {};
