// Prints the value of a script's last line, where that is an expression with a plain result.
const Module = require("node:module");
const vm = require("node:vm");

// An assignment, or a call that is made for its effect.
const NOT_A_RESULT = /^[\w$.[\]]+\s*([-+*/]?=(?!=)|\+\+|--)|^(main|set\w+)\(|\.(write\w*|push)\(/;

function parses(code) {
  try {
    vm.compileFunction(code);
    return true;
  } catch {
    return false;
  }
}

function withValueShown(code) {
  const start = code.trimEnd().lastIndexOf("\n") + 1;
  const before = code.slice(0, start);
  const last = code.slice(start).replace(/;?\s*(\s\/\/[^"'`]*)?$/, "");
  // After a line with no semicolon, one that starts with a bracket belongs to that line.
  const standsAlone = /^(?!function|class|async)[\w$]/.test(last) || /(^|[;}])\s*$/.test(before);
  const isExpression = standsAlone && /^[^\s{]/.test(last) && parses(`(${last})`);
  if (!isExpression || NOT_A_RESULT.test(last) || !parses(before)) return code;
  return `${before}module.show(${last});\n`;
}

function show(value) {
  const plain = [Object, Array, Map, Set, Date].includes(value?.constructor);
  if (plain || !["object", "function", "undefined"].includes(typeof value)) console.log(value);
}

const compile = Module.prototype._compile;
Module.prototype._compile = function (code, ...rest) {
  Module.prototype._compile = compile; // Only the script itself, not what it requires.
  Object.defineProperty(this, "show", { value: show });
  return compile.call(this, withValueShown(code), ...rest);
};
