#!/usr/bin/env bash
# Takes one webhook on standard input, and adds it to the file `webhooks` if the operator's secret signed it.
set -euo pipefail
declare -A headers
while IFS=$' \r' read -r name value && [[ -n $name ]]; do
    headers[${name,,}]=$value
done
body=$(head -c "${headers[content-length:]}")
tag=$(printf '%s.%s.%s' "${headers[webhook-id:]}" "${headers[webhook-timestamp:]}" "$body" |
    openssl dgst -sha256 -binary -hmac "$(</etc/credstore/lockstepd.webhook.secret)" | base64)
[[ ${headers[webhook-signature:]} == "v1,$tag" ]]
echo "$body" >>/root/webhooks
printf 'HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n'
