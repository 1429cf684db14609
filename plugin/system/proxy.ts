import { BlockList, isIP } from 'node:net';
import { getProxyForUrl } from 'proxy-from-env';

/** As for kubectl, NO_PROXY also takes address ranges, and a name covers its subdomains. The library knows neither. */
function isExempt(host: string): boolean {
  const entries = (process.env.no_proxy || process.env.NO_PROXY || '').split(/[,\s]+/).filter(Boolean);
  if (!isIP(host)) return host === 'localhost' || entries.some((entry) => host.endsWith(`.${entry}`));
  const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
  const ranges = new BlockList();
  for (const [address = '', bits] of ['127.0.0.0/8', '::1/128', ...entries].map((entry) => entry.split('/'))) {
    if (isIP(address) && Number(bits) <= (isIP(address) === 6 ? 128 : 32))
      ranges.addSubnet(address, Number(bits), familyOf(address));
  }
  return ranges.check(host, familyOf(host));
}

/** The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY ask for, if any. */
export function proxyFor(url: string): string | undefined {
  const proxy = getProxyForUrl(url);
  if (!proxy || isExempt(new URL(url).hostname.replace(/^\[|\]$/g, ''))) return undefined;
  // The library gives a bare `host:port` the scheme of the URL, where kubectl and Git take it for HTTP.
  return Object.values(process.env).includes(proxy) ? proxy : proxy.replace(/^https:/, 'http:');
}
