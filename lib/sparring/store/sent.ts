import { readRecord } from '#base/files';
import { storePath } from '#base/paths';
import { makePrivateFolder, PRIVATE, prune, writeWhole } from '#base/write';
import { mergeSent, type Sent, SentSchema } from '#sparring/evidence/material';
import { newStoreId } from './layout.ts';

// Copies of the material lie in our store, where no agent reads or changes them. Without a copy, the whole is sent again.

const KEPT_DAYS = 30;

const fileOf = (id: string) => storePath('sent', `${id}.json`);

export const readSent = (ids: string[]): Sent =>
  mergeSent(ids.flatMap((id) => readRecord(fileOf(id), SentSchema) ?? []));

export function saveSent(sent: Sent): string {
  const id = newStoreId();
  makePrivateFolder(storePath('sent'));
  prune(storePath('sent'), KEPT_DAYS);
  writeWhole(fileOf(id), JSON.stringify(sent), { mode: PRIVATE, durable: false });
  return id;
}
