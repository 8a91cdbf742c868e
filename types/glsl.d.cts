// Importing it lets a browser translate native functions from GLSL. Node.js needs no import.
export {};
