// npm only warns about an old Node, such as Debian 12's, and the Debian packages would be built around it.
const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(
    `Wakeherd needs Node 20.19 or later, and this is ${process.versions.node}; get one from nodejs.org or NodeSource`,
  );
  process.exit(1);
}
