// Prints each error that the Khronos validator finds in the GLB files named, and exits with 1 if
// there was one. NODE_PATH must lead to the npm package gltf-validator.
const fs = require("fs");
const validator = require("gltf-validator");

async function main() {
    for (const path of process.argv.slice(2)) {
        const bytes = new Uint8Array(fs.readFileSync(path));
        const report = await validator.validateBytes(bytes, { maxIssues: 0 });
        for (const issue of report.issues.messages.filter((message) => message.severity === 0)) {
            console.log(`${path}: ${issue.pointer}: ${issue.code}: ${issue.message}`);
            process.exitCode = 1;
        }
    }
}

main();
