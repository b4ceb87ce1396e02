import type { Socket } from "node:net";

/**
 * Opens a pipe that this process inherited. Bun 1.3 reads one only through `connect`, which Node refuses. A file stream
 * would suit both, but its pending read keeps Node from exiting.
 * It uses only globals, because the watchdog runs a copy of its source.
 */
export function openPipe(fd: number): Socket {
  const net = process.getBuiltinModule("node:net");
  return process.versions.bun ? net.connect({ fd, path: "" }) : new net.Socket({ fd });
}
