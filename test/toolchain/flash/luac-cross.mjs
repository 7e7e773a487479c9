/** Stands in for NodeMCU's `luac.cross -v` and `-f -o IMAGE FILE.lc...`. Its image has no table of strings. */
import { readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";

const STRING = 4;
const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);

export function luacCross([option, , out, ...paths], signature = 0xfafaa154) {
  if (option === "-v") return console.log("Lua 5.1.4");
  let image = Buffer.alloc(32);
  /** Returns the address, in words. */
  function add(...blocks) {
    const address = image.length / 4;
    const block = Buffer.concat(blocks);
    image = Buffer.concat([image, block, Buffer.alloc(-block.length & 3)]);
    return address;
  }
  const addText = (bytes) => add(words(0, STRING, 0, bytes.length), bytes, Buffer.alloc(1));
  const textValue = (bytes) => words(addText(bytes), 0, STRING);
  function addFunction(source, shape, code, constants, children) {
    const vectors = words(add(...constants), add(code), add(words(...children)));
    const counts = words(source, 0, constants.length, code.length / 4, children.length, 0);
    const [lines, rest] = [shape.subarray(0, 8), shape.subarray(8)];
    return add(words(0, 0), vectors, words(0, 0, 0), counts, lines, words(0), rest);
  }

  function addFile(path) {
    const file = readFileSync(path);
    let at = 12;
    const take = (bytes) => file.subarray(at, (at += bytes));
    const count = () => take(4).readUInt32LE();
    const aligned = (value) => take(-at & 3) && value;
    const text = () => take(count()).subarray(0, -1);
    function constant() {
      const [type] = take(1);
      if (type === STRING) return textValue(text());
      return Buffer.concat([Buffer.concat([take([0, 1, 0, 8][type])], 8), words(type)]);
    }
    function readFunction(outerSource) {
      const name = text();
      const source = name.length > 0 ? addText(name) : outerSource;
      const shape = take(12);
      const code = take(4 * aligned(count()));
      const constants = Array.from({ length: count() }, constant);
      const children = Array.from({ length: count() }, () => readFunction(source));
      take(aligned(count()) + 8);
      return addFunction(source, shape, code, constants, children);
    }
    return readFunction();
  }

  const names = paths.map((path) => textValue(Buffer.from(basename(path, ".lc"))));
  const main = addFunction(0, Buffer.alloc(12), Buffer.alloc(0), names, paths.map(addFile));
  words(signature, image.length, main).copy(image);
  writeFileSync(out, gzipSync(image));
}
