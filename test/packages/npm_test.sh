# shellcheck shell=bash
# The npm archive installs, and the first example of its README prints what it says.

PATH=$PWD/node/bin:$PATH
echo '{}' >package.json
npm install --silent --offline --no-audit ./noble-hashes-*.tgz ./pg-bloomfilter-*.tgz
diff <(sed -n 's|^console.*// ||p' example.mjs) <(node example.mjs)
