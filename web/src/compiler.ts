// The page's end of the worker. Requests wait in a queue, and a worker that fails or is cancelled is replaced.

import type { FromWorker, Requests, ToWorker } from "./protocol.ts";
import * as storage from "./storage.ts";

declare const WORKER_ADDRESS: string;

/** The worker was replaced before it replied. */
export class Interrupted extends Error {}

interface Waiting {
  request: { kind: keyof Requests };
  resolve: (reply: never) => void;
  reject: (error: Error) => void;
}

export interface Listeners {
  /** `undefined` when there is no more work. */
  working: (progress?: string, fraction?: number) => void;
  /** The new worker has nothing open. */
  restarted: (why: string) => void;
  cannotSave: () => void;
}

export class Compiler {
  private worker: Worker;
  private queue: Waiting[] = [];

  constructor(private listeners: Listeners) {
    this.worker = this.start();
    storage.whenAnotherTabSaves((files) => this.post({ files }));
  }

  ask<Kind extends keyof Requests>(kind: Kind, fields: Requests[Kind][0]): Promise<Requests[Kind][1]> {
    return new Promise((resolve, reject) => {
      if (this.queue.push({ request: { kind, ...fields }, resolve, reject }) === 1) this.sendNext();
    });
  }

  get isBusy() {
    return this.queue.length > 0;
  }

  restart(why: string) {
    this.worker.terminate();
    this.worker = this.start();
    for (const waiting of this.queue.splice(0)) waiting.reject(new Interrupted(why));
    this.listeners.working();
    this.listeners.restarted(why);
  }

  private start() {
    const worker = new Worker(WORKER_ADDRESS, { type: "module" });
    worker.onmessage = ({ data }) => this.receive(data);
    worker.onerror = (event) => this.isBusy && this.restart(`The compiler stopped. ${event.message ?? ""}`);
    worker.postMessage({ files: storage.files } satisfies ToWorker);
    return worker;
  }

  private post(message: ToWorker) {
    this.worker.postMessage(message);
  }

  private sendNext() {
    this.listeners.working(this.isBusy ? "Working" : undefined);
    if (this.isBusy) this.post({ request: JSON.stringify(this.queue[0].request) });
  }

  private receive(message: FromWorker) {
    if ("progress" in message) {
      this.listeners.working(message.progress, message.fraction);
    } else if ("saved" in message) {
      if (!storage.save(message.saved)) this.listeners.cannotSave();
    } else if ("fault" in message) {
      this.restart(message.fault);
    } else {
      const waiting = this.queue.shift();
      this.sendNext();
      if ("reply" in message) waiting?.resolve(JSON.parse(message.reply) as never);
      else waiting?.reject(new Error(message.refusal));
    }
  }
}
