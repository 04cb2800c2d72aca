// Preload with `node --import`. The official example servers listen on every interface and have no setting for it;
// this keeps them on loopback, and says which port they got, so that PORT=0 works.

import { Server } from "node:net";

const listen = Server.prototype.listen;

Server.prototype.listen = function (target, ...rest) {
  const port = typeof target === "object" ? target.port : target;
  this.once("listening", () => console.error(`peer listening on port ${this.address().port}`));
  return listen.call(this, { port, host: "127.0.0.1" }, rest.find((argument) => typeof argument === "function"));
};
