// What the charts share.

/** Okabe and Ito's palette, which colour-blind readers can tell apart. */
export const COLOURS = ['#e69f00', '#56b4e9', '#0072b2', '#009e73', '#cc79a7', '#d55e00'];

/** @param {string} text */
function escapeXml(text) {
  return text
    .replace(/[\p{Cc}\ufffe\uffff]/gu, ' ')
    .replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/**
 * @param {string} name
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
export function element(name, attributes, text) {
  const list = Object.entries(attributes)
    .map(
      ([key, value]) =>
        ` ${key}="${typeof value === 'number' ? +value.toFixed(1) : escapeXml(value)}"`,
    )
    .join('');
  return text === undefined ? `<${name}${list}/>` : `<${name}${list}>${escapeXml(text)}</${name}>`;
}
