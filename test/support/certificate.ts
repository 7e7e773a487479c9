import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "./espruino.js";

/** A new self-signed certificate for 127.0.0.1. */
export function makeCertificate(folder = temporaryFolder()) {
  const [certPath, keyPath] = ["cert.pem", "key.pem"].map((name) => join(folder, name));
  const words = `req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256
    -subj /CN=test -addext subjectAltName=IP:127.0.0.1`.split(/\s+/);
  execFileSync("openssl", [...words, "-out", certPath, "-keyout", keyPath], { stdio: "pipe" });
  const [cert, key] = [certPath, keyPath].map((path) => readFileSync(path, "utf8"));
  return { certPath, keyPath, cert, key };
}
