const crlf = (text) => text.replaceAll('\n', '\r\n');

/** The ways in which editors and PowerShell save a text. */
export const SAVED_AS = {
  'UTF-8': (text) => Buffer.from(text),
  'UTF-8 with a BOM': (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(crlf(text)),
  'UTF-16LE': (text) => Buffer.from(`\ufeff${crlf(text)}`, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

/** "中文测试" as a Chinese Windows saves it by default. */
export const GBK = Buffer.from('d6d0cec4b2e2cad4', 'hex');
