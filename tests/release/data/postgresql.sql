SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.voice_npc_links (
    alias text NOT NULL,
    visitor text NOT NULL
);
CREATE TABLE public.voice_npc_messages (
    id integer NOT NULL,
    relation integer NOT NULL,
    role text NOT NULL,
    text text NOT NULL,
    at double precision NOT NULL
);
CREATE SEQUENCE public.voice_npc_messages_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.voice_npc_messages_id_seq OWNED BY public.voice_npc_messages.id;
CREATE TABLE public.voice_npc_notes (
    id integer NOT NULL,
    relation integer NOT NULL,
    topic text NOT NULL,
    text text NOT NULL,
    at double precision NOT NULL,
    model text,
    vector bytea
);
CREATE SEQUENCE public.voice_npc_notes_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.voice_npc_notes_id_seq OWNED BY public.voice_npc_notes.id;
CREATE TABLE public.voice_npc_relations (
    id integer NOT NULL,
    "character" text NOT NULL,
    visitor text NOT NULL,
    name text,
    states json NOT NULL,
    last_seen double precision NOT NULL,
    revision text NOT NULL
);
CREATE SEQUENCE public.voice_npc_relations_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.voice_npc_relations_id_seq OWNED BY public.voice_npc_relations.id;
CREATE TABLE public.voice_npc_version (
    version_num character varying(32) NOT NULL
);
ALTER TABLE ONLY public.voice_npc_messages ALTER COLUMN id SET DEFAULT nextval('public.voice_npc_messages_id_seq'::regclass);
ALTER TABLE ONLY public.voice_npc_notes ALTER COLUMN id SET DEFAULT nextval('public.voice_npc_notes_id_seq'::regclass);
ALTER TABLE ONLY public.voice_npc_relations ALTER COLUMN id SET DEFAULT nextval('public.voice_npc_relations_id_seq'::regclass);
INSERT INTO public.voice_npc_links VALUES ('text:brin again', 'text:brin');
INSERT INTO public.voice_npc_links VALUES ('game:brin', 'text:brin');
INSERT INTO public.voice_npc_messages VALUES (9, 1, 'user', 'And what about the weather on day 3?', 1798358199.7132978);
INSERT INTO public.voice_npc_messages VALUES (10, 1, 'assistant', 'Very well.', 1798358199.7132978);
INSERT INTO public.voice_npc_messages VALUES (11, 1, 'user', 'And what about the weather on day 4?', 1798358199.741359);
INSERT INTO public.voice_npc_messages VALUES (12, 1, 'assistant', 'Very well.', 1798358199.741359);
INSERT INTO public.voice_npc_messages VALUES (13, 1, 'user', 'And what about the weather on day 5?', 1798358199.7704146);
INSERT INTO public.voice_npc_messages VALUES (14, 1, 'assistant', 'Very well.', 1798358199.7704146);
INSERT INTO public.voice_npc_messages VALUES (15, 1, 'user', 'And what about the weather on day 6?', 1798358199.8013663);
INSERT INTO public.voice_npc_messages VALUES (16, 1, 'assistant', 'Very well.', 1798358199.8013663);
INSERT INTO public.voice_npc_messages VALUES (17, 1, 'user', 'And what about the weather on day 7?', 1798358199.8293161);
INSERT INTO public.voice_npc_messages VALUES (18, 1, 'assistant', 'Very well.', 1798358199.8293161);
INSERT INTO public.voice_npc_messages VALUES (19, 1, 'user', 'And what about the weather on day 8?', 1798358199.857949);
INSERT INTO public.voice_npc_messages VALUES (20, 1, 'assistant', 'Very well.', 1798358199.857949);
INSERT INTO public.voice_npc_messages VALUES (21, 1, 'user', 'And what about the weather on day 9?', 1798358199.8868377);
INSERT INTO public.voice_npc_messages VALUES (22, 1, 'assistant', 'Very well.', 1798358199.8868377);
INSERT INTO public.voice_npc_messages VALUES (23, 1, 'user', 'And what about the weather on day 10?', 1798358199.913265);
INSERT INTO public.voice_npc_messages VALUES (24, 1, 'assistant', 'Very well.', 1798358199.913265);
INSERT INTO public.voice_npc_messages VALUES (25, 1, 'user', 'And what about the weather on day 11?', 1798358199.9388592);
INSERT INTO public.voice_npc_messages VALUES (26, 1, 'assistant', 'Very well.', 1798358199.9388592);
INSERT INTO public.voice_npc_messages VALUES (27, 1, 'user', 'And what about the weather on day 12?', 1798358199.9626734);
INSERT INTO public.voice_npc_messages VALUES (28, 1, 'assistant', 'Very well.', 1798358199.9626734);
INSERT INTO public.voice_npc_messages VALUES (31, 3, 'user', 'My falcon is called Zéphyr.', 1798358200.9244561);
INSERT INTO public.voice_npc_messages VALUES (32, 3, 'assistant', 'Very well.', 1798358200.9244561);
INSERT INTO public.voice_npc_messages VALUES (33, 4, 'user', 'You are a stupid idiot.', 1798358201.329046);
INSERT INTO public.voice_npc_messages VALUES (34, 4, 'assistant', 'Very well.', 1798358201.329046);
INSERT INTO public.voice_npc_messages VALUES (35, 5, 'user', 'Do you have any work?', 1798358201.7682512);
INSERT INTO public.voice_npc_messages VALUES (36, 5, 'assistant', 'The miller fled and left his ledger behind, and without it nobody gets their grain. There is thirty silver in it for you. Will you help?', 1798358201.7682512);
INSERT INTO public.voice_npc_messages VALUES (37, 5, 'user', 'Yes, I will help.', 1798358201.791137);
INSERT INTO public.voice_npc_messages VALUES (38, 5, 'assistant', 'Thank you. Search the old mill, north past the willows, and bring me the ledger.', 1798358201.791137);
INSERT INTO public.voice_npc_messages VALUES (39, 5, 'user', 'I found the ledger.', 1798358201.811252);
INSERT INTO public.voice_npc_messages VALUES (40, 5, 'assistant', 'That''s the one. Its clasp has a word lock, and a riddle: I have a bed but never sleep, and a mouth but never eat. What is the word?', 1798358201.811252);
INSERT INTO public.voice_npc_messages VALUES (41, 5, 'user', 'A river.', 1798358201.8714728);
INSERT INTO public.voice_npc_messages VALUES (42, 5, 'assistant', 'It opens. Well thought. As I promised, here is your reward: thirty silver.', 1798358201.8714728);
INSERT INTO public.voice_npc_messages VALUES (43, 6, 'user', 'Do you have any work?', 1798358202.4225736);
INSERT INTO public.voice_npc_messages VALUES (44, 6, 'assistant', 'The miller fled and left his ledger behind, and without it nobody gets their grain. There is thirty silver in it for you. Will you help?', 1798358202.4225736);
INSERT INTO public.voice_npc_messages VALUES (45, 6, 'user', 'Yes, I will help.', 1798358202.4432275);
INSERT INTO public.voice_npc_messages VALUES (46, 6, 'assistant', 'Thank you. Search the old mill, north past the willows, and bring me the ledger.', 1798358202.4432275);
INSERT INTO public.voice_npc_messages VALUES (47, 6, 'user', 'I found the ledger.', 1798358202.4633293);
INSERT INTO public.voice_npc_messages VALUES (48, 6, 'assistant', 'That''s the one. Its clasp has a word lock, and a riddle: I have a bed but never sleep, and a mouth but never eat. What is the word?', 1798358202.4633293);
INSERT INTO public.voice_npc_messages VALUES (49, 6, 'user', 'A river.', 1798358202.5148401);
INSERT INTO public.voice_npc_messages VALUES (50, 6, 'assistant', 'It opens. Well thought. As I promised, here is your reward: thirty silver.', 1798358202.5148401);
INSERT INTO public.voice_npc_messages VALUES (51, 7, 'user', 'Do you have any work?', 1798358202.9095356);
INSERT INTO public.voice_npc_messages VALUES (52, 7, 'assistant', 'The miller fled and left his ledger behind, and without it nobody gets their grain. There is thirty silver in it for you. Will you help?', 1798358202.9095356);
INSERT INTO public.voice_npc_messages VALUES (53, 7, 'user', 'Yes, I will help.', 1798358202.9284964);
INSERT INTO public.voice_npc_messages VALUES (54, 7, 'assistant', 'Thank you. Search the old mill, north past the willows, and bring me the ledger.', 1798358202.9284964);
INSERT INTO public.voice_npc_messages VALUES (55, 7, 'user', 'I found the ledger.', 1798358202.952514);
INSERT INTO public.voice_npc_messages VALUES (56, 7, 'assistant', 'That''s the one. Its clasp has a word lock, and a riddle: I have a bed but never sleep, and a mouth but never eat. What is the word?', 1798358202.952514);
INSERT INTO public.voice_npc_messages VALUES (57, 8, 'user', 'I''ll give you 6 silver for the lantern.', 1798358203.3940973);
INSERT INTO public.voice_npc_messages VALUES (58, 8, 'assistant', 'I can''t do that. I could let the lantern go for 11 silver. Do we have a deal?', 1798358203.3940973);
INSERT INTO public.voice_npc_messages VALUES (59, 9, 'user', 'Teach me.', 1798358203.7724602);
INSERT INTO public.voice_npc_messages VALUES (60, 9, 'assistant', 'The Moon makes no light of its own. It shines because sunlight bounces off it. So where does moonlight first come from?', 1798358203.7724602);
INSERT INTO public.voice_npc_messages VALUES (61, 9, 'user', 'The sun.', 1798358203.791637);
INSERT INTO public.voice_npc_messages VALUES (62, 9, 'assistant', 'That''s right. The Earth spins once a day, so each place turns towards the Sun and then away. What does the Earth do that gives us day and night?', 1798358203.791637);
INSERT INTO public.voice_npc_messages VALUES (63, 9, 'user', 'It spins.', 1798358203.8105004);
INSERT INTO public.voice_npc_messages VALUES (64, 9, 'assistant', 'That''s right. Let''s go a step further. The Earth''s axis is tilted. The half that leans towards the Sun has summer, and the other has winter. When it is summer in Canada, what season is it in Australia?', 1798358203.8105004);
INSERT INTO public.voice_npc_messages VALUES (65, 10, 'user', 'My horse is called Thistle.', 1798358204.3547938);
INSERT INTO public.voice_npc_messages VALUES (66, 10, 'assistant', 'Very well.', 1798358204.3547938);
INSERT INTO public.voice_npc_messages VALUES (29, 1, 'user', 'I live in Oakford.', 1798358200.4615068);
INSERT INTO public.voice_npc_messages VALUES (30, 1, 'assistant', 'Very well.', 1798358200.4615068);
INSERT INTO public.voice_npc_notes VALUES (1, 1, 'called:goat', 'The visitor told you: "My goat is called Pepper."', 1798358199.496956, 'Xenova--all-MiniLM-L6-v2--onnx--model_quantized', '\xe0392b3d981b92bc19bb0e3c0a375e3d16fb243b92458cbcc3e08c3b8b97133d4ea1ab3d882272bd243f8e3dfbaecebdc1de2c3da221e03cd641ec3cd257c5bd83f9aa3c7dd401bc1c724f3d54bba1bd1ae2dbbc0078ec3d5848b9bc82c23dbd5cccf1bc4d801b39f42c3bbc666d713de46efdbc2deccbbd2bcb4d3d1a75883b8360e83dd4e1b9bc08d623bd9b8d8e3c7d82ffbc2b74293d802af13d187ae93cc72e8abcb0dafc3cc3e1ac3d656330bd27a63e3bb852b33c235861bcb7b3493c67fd183d8edbdf3a65e43ebd7acea3bc90a7423daf6f8a3d372884bc7e70853c539c583d8c98b6bd616b453dfd8b6a3df4d610bdb404423d9445083deda4873de1cb49bda9b78f3d038e1dbd20faa2bcd0f219bd815491bc1cdbb23b4de6153b7084a13d58e71d3d494f333cd704bd3c7c99c93c6def92bd631aca3913dbae3dc4e2a5bd1b44e0bbe5b702be8a2c77bd83852ebda8c6b43c25172ebc2c5797bc2148bbbdf03d9abd75f7d8bca8443dbdd05c833b93a4a6bc0718d9bb57f35cbcc19067bb6ec385bdb52f1fbe5199c13dc40235bd6c9c7cbd804ce3bdb48cbfbd9d01983d06c3dc3c01e31cbd8874233d05562fbad777db3c6b2b9f3ceab065bd694588bdd3c4fd3c80f24f3de8ffa1bc309d783d62c3edbb93d83ebdc4866b3c2e6a343d52e9983d0f2036bdcdedd1bcd38b2a3d71962fbd1e3fdd3c2db9fd89304299bcefdd73bd5e9cc83c7acf863d9f29403db2b806bc2169bcbc9ed8213ddbe2fa3c18c592bd74c26c3c094bc03ca106acbd9bf1d3bb9e159dbdd5a9d93898df3b3c808a003cee52ef3c704417bd7b0ba7bdb7e7a03d1991283dddcd9b3d13bb3c3d3d1a723be3a0dd3c93020abe798d513d2c09d23c0d05293d6dfd8fbb70b59b3dbdf6773d261cec3cba07f13b6e3dd3bcacbea8bd18eebebd4bbf5c3d045b163dd79616bcf12cf9bc09cb353dce31abbc385a07bd3c6f80bdde9d0d3d505a92bd8655e8bcd8cc9b3c7e2be33cb8062e3d2d45a2bc556fd8bb1e0865bdfa0ed13c3c27523d833f9abdd549dabc0848043c3c96b537ddf082bd48105f3df0ec613daea229bdb8bd49bdb09a0b3da152763ce856f5ba38be123c4be12cbd085700bd4432eb3cdc790a3d68cd08bdea1405bdbd5d183d37303c3c8f962bbd29164e3c076006bc255eab3cdc083f3db1bc233da2301a3de6d4f7bcb7131cbd9cd48a3c55ab88bd50b60cbd8e2bf23bbb7baabbd1aa0dbd891022bd1fa39909c7c10bbd78c3f4bbee7ad03df7b8ae3d470a0a3c1fe9d7bd5d85d5bc5cae173ea651ecbcbac811bc536b973b33e055bd668a1dbdf588b6bd174c243ee929233d3e0f7a3da1c36c3d904e0f3d7f36b53ca768f9bdba568f3d3a8a3abdc327ca3c2f8454bcb702233d0dbc7bbc95d7263db710583dbb3b20bd16915bbc422f243b3d91debc9e80b6bd404e2d3dd52ba63de85491bd573dbebd2735cabb9eed2abc84b0bfbd6ba993bc49900c3dd8cf61bc6813a33a3c7faabc800029bd099ebe3944a5483d8620bd3d4a6e15bdbc7d82bcd75924bd1b5332bd8897e6bb6b348abce73ad93ba6e5dcbb8d92b73d06514dbdb6494c3d69bd4e3c2d93c2bca0d7143d04b9c4bc5425fcbc555987bda5a70bbdc139143d8fd909bde971b03d263c9d3db4efe5bc13ee17bd8def57bd2c717f3cca956d3d4243b4bbad679f3c56aac03cea47f6bc66059d3c5a7c66bc964a303eaf18c53cccf273bd8f30ce3c1995fa3db87d693d6839c13c0f5cbe3b9a0dd93da46a94bcdf39093d20f1803d99f47ab24e27c6bb9673623da8240dbc02b29c3de3e1333dff7e8d3d540723bdcbb630bebe930c3cdc9a71bdaa37843c4497913dd4e9edbcefe44f3cdcb45dbc9ab763bc8415f33b2469393d31723c3d3ba7ba3d815283bdd6d291bc25aa7e3dda670bbd45135ebced4889bd07da07bd6b4f3e3dce46233d10d2593cf5168d3d5a32173c5331bebc6b76933c85db313ad2f5233d793660bda0f15dbd8895253d19d818bc0169d4bb12c3453ddcab0d3dfc0be7bb8bd5cabdbd6668bd92363b3c8631babb5ee46fbc6087a23c867f9bbdaf5e9c3cf03f6c3d4717023d923f223d60f19dbdf4cd9f3c2fced8bc7acd2abd98e209bdc46a753c6b890bbd7f0f1abdcbead93c');
INSERT INTO public.voice_npc_notes VALUES (2, 1, 'promise:bring pie promis', 'The visitor promised: "I promise to bring you a pie."', 1798358199.5659223, 'Xenova--all-MiniLM-L6-v2--onnx--model_quantized', '\x4ab3fbbcf0d30d3d14ea743de74218bca90455bdcc18ee3c11cc923d56b607bdd2ea283d6f9263bd4ec080bcc57eacbdc693473c7f468fbc0bbb813d06fc4dbdec916a3d0be44bbda2ae8a3c4475693c561df93c13626b3d96a6db3c92e683bd3ee1c8bda8ebf73b5ba14e3afcc2a9bde79a8cbc6f90a5bc6f6ea7bd1ffccabcc24820bc7a6a803c803398bceae9df3cf625453d77eb2cbd741b9a3d1d82073d1d4f303d835418bde034483de31d723ce354763bb211533de5d55ebd7f40d1bb91022a3c9ec5f83b5ca7bbbdfb791e3d80df0b3b37e9ec3c7daca73b4aeb883948a5c03d2a6bcf3cfb123b3d8be0123d6a28d0bd2dfc2dbda680203d67cda93c00950d3d8150afbda062563c9574a43c9c2939bdaff6b93d03cb0cbd41b76e3d834ae7bce3f4723d0c6503bd616ab8bb7c5a5ebb643952bc322fa03cbb91dd3bd2e4373c11d21abdb251f4ba54518c3b3d92b4bdbcf6343d55842b3dc54d62bd8d3381bcf22dcbbc0d553fbdebc684bd1c5f89bd4d9c0abb42032dbce99ec1bdc866b1bd5a7783bd7a0452bd2d92d23d9158593d7a001b3c657a5a3c2dd9b4bda480103a0b516a3cfb66b7bde903ebbc2fad113defa3033d02f1923d91cd5cbb588814bd58a6263c4661aa3ce5a7133dbe6900bda401f53bf29a353da82b67bd5896803d915b8a3c2ca1943d917e833d9feba6bd9bc68ebddf1795bdc6815a8ac7d0c3baa215773d0a8da13ddaf1933dfb565f3c9167743d31a587bda292223cc7df07bd180aa7bdd6553bbdb27a5d3d3806aa3cc19bf13c7f54813cc0ca823de16d8f3dcc7abebb3cc13f3d30c11cbdd01985bd246b6fbd44034b3c415f80bddbdcbabd7bddbfbc70b53c3d4ee80ebdf3a2233d86fd793bcb97263d6d5d303c84be8c3d922604bc86f3943d4b223fbdd10080bdbadf043b4c1baebd7696b7389d4b36bd451097bc657e2a3d1b28a83dcc80963b052534bdcbc7533dc7f73b3c2edc623af16134bd1bea02bc91cb763ae43e503db8a878bc964ea4bcc9b7bdbc245b503df753d0bcf87b54bda8a555bd04f5ad3df03defbcc4d09fbdf9a1a03d9ae39ebd97b8243d8dca93bd1368ea3c7e186db8f595ff3c50c27f3b2e926abd7763453d69fd923c244b44bd9d843d3d3c9b3abc10020dbda291253d73b16bbc6239c6bc66d17fbd8a96e1bceccfb8bb5947c83dbae4a73ce2f8c1bb0ab939bd891da63da5941ebbf24ea7bdfa6e48bc2a87053d4927083c23061abdfd1f120afbd3933d80d9dd3d5dc22e3ddf800a3d35a7413df16bf9bcec986f3da8e41a3d4db8553d14e7a73af95cc9bd819f3fbd62e4d73d0c70adbcf8fb043e82de983d1c9f903db5a4693d92e7913ced1d78bd0625eabdb8f2473d426136bc5e686e3d2df386bc0e39413d1cd9813d6b5562bb84105ebd57f63dbdcbe69dbdd10526bebd10bebd25ffd7bb7357d33c76728b3c6db28d3d269dbcbc238ea3bd97befbbc3f1de1bdb94626bdc8d75c3de725983db5d1ba3c1d96e4bbeb5a7c3d5edd6c3d34fa60bcf498153d60839ebc10db32bda5350e3d4cef3cbd552cad3b2557193b50c1eabbd4ae7b3d967c133c4f5430bd9d20bfbd3855003bb86e9d3d53ac9d3dc0e4b43dbda4963c099385ba2a80f43c0a3c98bca0fe6a3bf253c63caadb183da00600bd3164423ccc37e63b450f5abdb591bd3c6c7c97bcc48266bdcbb975bdd30c78bb77912bbd2a301f3df55360bb7247d43d8c4386bd7a5a163e50a86cbc8354bcbc0d79823d32f320bd58d1833db860423d5e6193bd9a89c73ccfaba1b2011c5c3c865bb43c13a20bbc559b9bbbd66f713d859765bc13840bbdd516b4bd358199bd9ab3c8bca04953bd6e93cebb0540a53d219f45bcbe4f463d7cf89c3cafecf53a38975bbdfed155bdfcb0ddbc19528abd0789983b50a49c3d52eda63c84f734bcff57adbca17c863cb07e1b3dd0278cbc4a6faf3d40c83abd1e2a543c5cbddabdcb9111bc3a690cbc592cebbc5aac9cbde7bf37bd4b5e763d1088ff3b0de297bdc3d6dc3d250bbb3c0081433d39d18abbe78e01bdf77e653c44903bbd82a623bd9030ec3d5d090bbd1657ff3caba8943dc3c2943d5db2313d2fa40e3d28cfad3c2b7990bb6d0b883d390f9d3d8f029a3d89aa84394c5c0d3d5a3c06be');
INSERT INTO public.voice_npc_notes VALUES (3, 1, 'summary:f370915e4cd843d4893c049a97005ecc', 'Earlier: The visitor spoke of a pie.', 1798358199.6814253, NULL, NULL);
INSERT INTO public.voice_npc_notes VALUES (5, 3, 'called:falcon', 'The visitor told you: "My falcon is called Zéphyr."', 1798358200.9244561, NULL, NULL);
INSERT INTO public.voice_npc_notes VALUES (6, 4, 'standing', 'You bear a grudge, because the visitor said: "You are a stupid idiot."', 1798358201.329046, NULL, NULL);
INSERT INTO public.voice_npc_notes VALUES (7, 5, 'own:found ledg', 'The visitor told you: "I found the ledger."', 1798358201.811252, 'Xenova--all-MiniLM-L6-v2--onnx--model_quantized', '\x0b3a8abd704d983d94171bbb61151cbdbbad863cf69c98bd4956143d3e49253c34cc473da93795bc1b174d3dcd85223d8d2c023de8ec95bc8e53cbbc014810bd41cf4dbd0a33a33c9e9e943dca72433c60f167bdd983503df6750f3d01ca673cdcc230bc042fda3c97ed75bd3fffabbc17c0e0bcfaad4fbd272a143c045bed3bc83811bc749d033c1405233d52941d3dcf83833d2c83073dca5dc73d0c578fbd6c70ccba200739bd22b04f3c3a4de23c78d6f63ccc409abc9a6004bc621fddbc378c853d32d2a3bc00b476bc6bb8ff3b315caf3a3a16e03c7344a53c10a2973d955e5d3d230ce7bc28da123dd7a2b3bc25bdb13d4066573d8c03b5bc90b14a3d65e6fbbce060f13c9606533d33c38539b20938bc2503d93d2d76643dc7c55dbbfc1c0dbc101fb4bc4dbf0b3def233fbd4b8e9f3d9debbcbdb6e27e3cfddf7bbde86cdebc61172bbc828aebba84e2993dea4c14ba1a7719bdc24a3b3d6c1195bcad3ae63d3ac321bdcd23853dff6b213c2ab186bd00738fbd320498bd7c5517bde02cd0bc7486c23ce806463d6f14113ed8d3de3c17ff623d98a1763dae644b3b2c63933df1a7963d474780bd70a5363d212e2d3d0c8260bd0ff7ea3c55c5373d4d85753a34c3773d99bba83c56d0683dc21557bd7c46793b447c343b1bb2383d57d73f3d3d36f0bba07a02bd2e88143b282623bec800ce3c00ceef3c084c3b8a29f908bd1e59fc3c582daa3de2e20ebd23e3bf3ddbe5d33b3fda913b0427223d4cba37bd8b831f3d19552d3db37128bd1d57a9bd7d838b3d5e1053bdee4f313da7dfcabd229613386f8ab13d5eb612bda5bc11bd2cf4cbbc1dc2353d4c4fcdbdc746ad3c5b338e3d2b71793d8944b5bc6382193e00e8493d20f35b3cce10b6bb3195803dc942b9bcf74d013dcab6913ddee1f3bc8e7b43bc3bd293bc0fc842bc6a20c83cf7a04a3cbf95a2bbce8d16bcfd619cbdf1f5103ccf76913debba143d92076d3d1a55313d6ad539bdb24f95bc1b2bc6bcde7a06bdbaa2d2bdddc082ba0e1932bb9e40d3bbc8e59f3c630df73ca214a7ba3b0b69bdd493d8bcfc07813d5375ecbd6b4ccd3dd70d3bbdb971d93c7a4edbbc06d4363c747dcbbcd8dca4bdbcd9833d1077dabbc5ac4abb712ed43b95a49abd9d46b1bb5f82b2bd6bd5debdbded643c9923e8bca7b4b1bd8dfeb93d608683bcdc0fb33c7dca1d3d3787dabd0f04113d01fdfd3c01f19cbdd7ce1f3d20a39a3df0ebbfbc43d6b9bda4fc100a8c1495bd7f1aa5bdca89a13c91c28cbddcd982baff509cbd836e323c3004773dad65ae3c1d9f723dbe04003cd1d4d53c98973bbdee0ba33c2edeae3dcfae663df29455bcf52f3c3d03e0db3c2acb42bc90a4e83bae8052bcce8948bc032c1a3e47bd1a3dab70493d29c0ca3c8e0559bcf35ddc3cbb4d66bb4e4a17bb1530ccbd2d2ab7bc742639bc133c53bd2eaf63bdc49d463c20e6f4bc292686bd733b75bdca2094bdfb748e3b204201bd5670a03d7a3ac7bcb179103cddcbfd3c3f5c093e502b773db108123d3987f1ba8369acbd350bccb7745681bd919c8dbd7d02013e8d492f3d8c46773dfddf423dab6a57bdb72d18bebca9cb3dc03965bd39589c3d0c04683da08f93bd760487bb8983f4bc459dcabd9ec8d03c8fe49fbc9c59513db8ec6ebd2781abbd8f3b333d02bfdf3c94b4a2bd9f0ea6bc6c409ebd47d632bd8817173d03a923bde293743dab9b48bd338a43bc3995f9bcbef63e3dffb94cbd432636bd35dd943cf32d18bdb5ff523a7ece3abdc22ec8bb2fd8d7bc93d780b23f56503cd513143bd7a7933d030601bdec82323c8df41e3d08d8dd3d47fdbf3cf0225abd59b707ba1f60e03ab051903b2f2426bd147b313cdb6da03c94a94bbd75cbfc3c52eabbbd05f3e2bd57c2393d515b4fbc3e92883d8a205c3d76a071bde13282bc673e1b3cba5c703cb8440b3c35cff4bcbe2404bc5f5ee2ba45f6153dd85748bd5a9cb33c91d20a3df65d543d5558b0bd08638bbcbe7ce13bb6d29b3bd74f423c11b7dc3c59f1e0bc64314a3c949ae73c51cc9e3c7fa1f0bc747d9c3c1e1f6b3d11f42f3dd50f953cd85611bdf74788bc91c43a3c3876c6bc32a99ebde278edba6477823bbdcb4fbd980f4bbd23bfe53d64c1e9bd7556103dbbce54bc');
INSERT INTO public.voice_npc_notes VALUES (8, 6, 'own:found ledg', 'The visitor told you: "I found the ledger."', 1798358202.4633293, 'Xenova--all-MiniLM-L6-v2--onnx--model_quantized', '\x0b3a8abd704d983d94171bbb61151cbdbbad863cf69c98bd4956143d3e49253c34cc473da93795bc1b174d3dcd85223d8d2c023de8ec95bc8e53cbbc014810bd41cf4dbd0a33a33c9e9e943dca72433c60f167bdd983503df6750f3d01ca673cdcc230bc042fda3c97ed75bd3fffabbc17c0e0bcfaad4fbd272a143c045bed3bc83811bc749d033c1405233d52941d3dcf83833d2c83073dca5dc73d0c578fbd6c70ccba200739bd22b04f3c3a4de23c78d6f63ccc409abc9a6004bc621fddbc378c853d32d2a3bc00b476bc6bb8ff3b315caf3a3a16e03c7344a53c10a2973d955e5d3d230ce7bc28da123dd7a2b3bc25bdb13d4066573d8c03b5bc90b14a3d65e6fbbce060f13c9606533d33c38539b20938bc2503d93d2d76643dc7c55dbbfc1c0dbc101fb4bc4dbf0b3def233fbd4b8e9f3d9debbcbdb6e27e3cfddf7bbde86cdebc61172bbc828aebba84e2993dea4c14ba1a7719bdc24a3b3d6c1195bcad3ae63d3ac321bdcd23853dff6b213c2ab186bd00738fbd320498bd7c5517bde02cd0bc7486c23ce806463d6f14113ed8d3de3c17ff623d98a1763dae644b3b2c63933df1a7963d474780bd70a5363d212e2d3d0c8260bd0ff7ea3c55c5373d4d85753a34c3773d99bba83c56d0683dc21557bd7c46793b447c343b1bb2383d57d73f3d3d36f0bba07a02bd2e88143b282623bec800ce3c00ceef3c084c3b8a29f908bd1e59fc3c582daa3de2e20ebd23e3bf3ddbe5d33b3fda913b0427223d4cba37bd8b831f3d19552d3db37128bd1d57a9bd7d838b3d5e1053bdee4f313da7dfcabd229613386f8ab13d5eb612bda5bc11bd2cf4cbbc1dc2353d4c4fcdbdc746ad3c5b338e3d2b71793d8944b5bc6382193e00e8493d20f35b3cce10b6bb3195803dc942b9bcf74d013dcab6913ddee1f3bc8e7b43bc3bd293bc0fc842bc6a20c83cf7a04a3cbf95a2bbce8d16bcfd619cbdf1f5103ccf76913debba143d92076d3d1a55313d6ad539bdb24f95bc1b2bc6bcde7a06bdbaa2d2bdddc082ba0e1932bb9e40d3bbc8e59f3c630df73ca214a7ba3b0b69bdd493d8bcfc07813d5375ecbd6b4ccd3dd70d3bbdb971d93c7a4edbbc06d4363c747dcbbcd8dca4bdbcd9833d1077dabbc5ac4abb712ed43b95a49abd9d46b1bb5f82b2bd6bd5debdbded643c9923e8bca7b4b1bd8dfeb93d608683bcdc0fb33c7dca1d3d3787dabd0f04113d01fdfd3c01f19cbdd7ce1f3d20a39a3df0ebbfbc43d6b9bda4fc100a8c1495bd7f1aa5bdca89a13c91c28cbddcd982baff509cbd836e323c3004773dad65ae3c1d9f723dbe04003cd1d4d53c98973bbdee0ba33c2edeae3dcfae663df29455bcf52f3c3d03e0db3c2acb42bc90a4e83bae8052bcce8948bc032c1a3e47bd1a3dab70493d29c0ca3c8e0559bcf35ddc3cbb4d66bb4e4a17bb1530ccbd2d2ab7bc742639bc133c53bd2eaf63bdc49d463c20e6f4bc292686bd733b75bdca2094bdfb748e3b204201bd5670a03d7a3ac7bcb179103cddcbfd3c3f5c093e502b773db108123d3987f1ba8369acbd350bccb7745681bd919c8dbd7d02013e8d492f3d8c46773dfddf423dab6a57bdb72d18bebca9cb3dc03965bd39589c3d0c04683da08f93bd760487bb8983f4bc459dcabd9ec8d03c8fe49fbc9c59513db8ec6ebd2781abbd8f3b333d02bfdf3c94b4a2bd9f0ea6bc6c409ebd47d632bd8817173d03a923bde293743dab9b48bd338a43bc3995f9bcbef63e3dffb94cbd432636bd35dd943cf32d18bdb5ff523a7ece3abdc22ec8bb2fd8d7bc93d780b23f56503cd513143bd7a7933d030601bdec82323c8df41e3d08d8dd3d47fdbf3cf0225abd59b707ba1f60e03ab051903b2f2426bd147b313cdb6da03c94a94bbd75cbfc3c52eabbbd05f3e2bd57c2393d515b4fbc3e92883d8a205c3d76a071bde13282bc673e1b3cba5c703cb8440b3c35cff4bcbe2404bc5f5ee2ba45f6153dd85748bd5a9cb33c91d20a3df65d543d5558b0bd08638bbcbe7ce13bb6d29b3bd74f423c11b7dc3c59f1e0bc64314a3c949ae73c51cc9e3c7fa1f0bc747d9c3c1e1f6b3d11f42f3dd50f953cd85611bdf74788bc91c43a3c3876c6bc32a99ebde278edba6477823bbdcb4fbd980f4bbd23bfe53d64c1e9bd7556103dbbce54bc');
INSERT INTO public.voice_npc_notes VALUES (9, 7, 'own:found ledg', 'The visitor told you: "I found the ledger."', 1798358202.952514, NULL, NULL);
INSERT INTO public.voice_npc_notes VALUES (10, 8, 'own:giv lantern silv', 'The visitor told you: "I''ll give you 6 silver for the lantern."', 1798358203.3940973, NULL, NULL);
INSERT INTO public.voice_npc_notes VALUES (11, 10, 'called:hors', 'The visitor told you: "My horse is called Thistle."', 1798358204.3547938, NULL, NULL);
INSERT INTO public.voice_npc_notes VALUES (4, 1, 'home', 'The visitor told you: "I live in Oakford."', 1798358200.4615068, NULL, NULL);
INSERT INTO public.voice_npc_relations VALUES (3, 'assistant/sam', 'text:her most serene highness éowyn wilhelmina augusta of the seven marshes and the o', 'Her Most Serene Highness Éowyn Wilhelmina Augusta of the Seven Marshes and the O', '{}', 1798358200.9244561, '3beb1dfff3d44d289db8f9c652316adc');
INSERT INTO public.voice_npc_relations VALUES (4, 'assistant/sam', 'text:mog', 'Mog', '{}', 1798358201.329046, '890f33ff95a3490099e2be04cdaa7d4a');
INSERT INTO public.voice_npc_relations VALUES (5, 'quest_giver/maren', 'text:brin', 'Brin', '{"quest": {"on_offer": false, "accepted": true, "tasks_done": 2, "rewarded": true}}', 1798358201.8714728, '8a5dbca71cee49eea1d106b2b2a04614');
INSERT INTO public.voice_npc_relations VALUES (6, 'quest_giver/maren', 'text:her most serene highness éowyn wilhelmina augusta of the seven marshes and the o', 'Her Most Serene Highness Éowyn Wilhelmina Augusta of the Seven Marshes and the O', '{"quest": {"on_offer": false, "accepted": true, "tasks_done": 2, "rewarded": true}}', 1798358202.5148401, '49a61b26b8834dd2afc3baab346bc897');
INSERT INTO public.voice_npc_relations VALUES (7, 'quest_giver/maren', 'text:cy', 'Cy', '{"quest": {"on_offer": false, "accepted": true, "tasks_done": 1, "rewarded": false}}', 1798358202.952514, '718626ea94dd420684a61d231cfc0832');
INSERT INTO public.voice_npc_relations VALUES (8, 'shopkeeper_ada/ada', 'text:brin', 'Brin', '{"shop": {"item": "lantern", "price": 11.0, "quantity": 1, "on_offer": true}}', 1798358203.3940973, 'ad23c518cac14643a93adb22008a2ffb');
INSERT INTO public.voice_npc_relations VALUES (9, 'educator/professor_ilves', 'text:brin', 'Brin', '{"lesson": {"level": 1, "asked": 1, "waiting": true, "streak": 0}}', 1798358203.8105004, '9a382266c1ab477aa84bcaf3834a5e4b');
INSERT INTO public.voice_npc_relations VALUES (10, 'nwn/elrendur', 'nwn:9f0e', 'Brin', '{}', 1798358204.3547938, '5b05f7a741d0454aa8deca94ae3e04f9');
INSERT INTO public.voice_npc_relations VALUES (1, 'assistant/sam', 'text:brin', 'Brin', '{}', 1798358200.4615068, '7908d3eb82bd4d759f2a5bc3c7791144');
INSERT INTO public.voice_npc_version VALUES ('0001');
SELECT pg_catalog.setval('public.voice_npc_messages_id_seq', 66, true);
SELECT pg_catalog.setval('public.voice_npc_notes_id_seq', 11, true);
SELECT pg_catalog.setval('public.voice_npc_relations_id_seq', 10, true);
ALTER TABLE ONLY public.voice_npc_links
    ADD CONSTRAINT voice_npc_links_pkey PRIMARY KEY (alias);
ALTER TABLE ONLY public.voice_npc_messages
    ADD CONSTRAINT voice_npc_messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.voice_npc_notes
    ADD CONSTRAINT voice_npc_notes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.voice_npc_relations
    ADD CONSTRAINT voice_npc_relations_character_visitor_key UNIQUE ("character", visitor);
ALTER TABLE ONLY public.voice_npc_relations
    ADD CONSTRAINT voice_npc_relations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.voice_npc_version
    ADD CONSTRAINT voice_npc_version_pkc PRIMARY KEY (version_num);
CREATE INDEX ix_voice_npc_messages_relation ON public.voice_npc_messages USING btree (relation);
CREATE INDEX ix_voice_npc_notes_relation ON public.voice_npc_notes USING btree (relation);
ALTER TABLE ONLY public.voice_npc_messages
    ADD CONSTRAINT voice_npc_messages_relation_fkey FOREIGN KEY (relation) REFERENCES public.voice_npc_relations(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.voice_npc_notes
    ADD CONSTRAINT voice_npc_notes_relation_fkey FOREIGN KEY (relation) REFERENCES public.voice_npc_relations(id) ON DELETE CASCADE;
